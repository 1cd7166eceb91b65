//! Myriad inside a wgpu application of your own: one device for both, and the simulation's columns
//! as your vertex buffers. To need no window, this one draws to a texture and prints it.
//!
//! `cargo run -p myriad-ecs --example embed`

use std::error::Error;

use myriad::{Device, Handles, Model, Options, Runtime, Simulation, wgpu};

const WIDTH: u32 = 64;
const HEIGHT: u32 = 24;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Uint;

const SHADER: &str = "
override SIDE: f32;
@vertex fn place(@location(0) x: f32, @location(1) y: f32) -> @builtin(position) vec4f {
    return vec4(2.0 * vec2(x, y) / SIDE - 1.0, 0.0, 1.0);
}
@fragment fn fill() -> @location(0) u32 { return 1u; }";

fn main() -> Result<(), Box<dyn Error>> {
    // The application opens its device as it always would. The limits bound the size of a world.
    let instance = wgpu::Instance::default();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let wanted = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&wanted))?;
    let gpu = Handles { instance, adapter, device, queue };

    let options =
        Options { shared_gpu: Some(gpu.clone()), stays_on_device: true, ..Device::Gpu.into() };
    let model = Model::load("flocking")?;
    let mut simulation = Runtime::open(&options)?.start(&model, [model.start(1)])?;
    simulation.step(100)?;

    let side = model.parameters().get("size").ok_or("the model has no size")?;
    let target = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
    });
    draw_birds(&gpu, &pipeline(&gpu.device, side), &target, &mut simulation)?;

    let pixels = read(&gpu, &target)?;
    for row in pixels.chunks(WIDTH as usize) {
        println!(
            "{}",
            String::from_iter(row.iter().map(|pixel| if *pixel == 1 { 'v' } else { '.' }))
        );
    }
    let [x, y] =
        ["x", "y"].map(|axis| simulation.column(0, "Bird", &format!("Position.value.{axis}")));
    let pixel_of = |(x, y): (f64, f64)| {
        ((1.0 - y / side) * f64::from(HEIGHT)) as usize * WIDTH as usize
            + (x / side * f64::from(WIDTH)) as usize
    };
    let drawn =
        x?.into_iter().zip(y?).filter(|bird| pixels.get(pixel_of(*bird)) == Some(&1)).count();
    println!("{drawn} of {} birds are on a pixel that was drawn", simulation.entities(0));
    // One on the line between two pixels may be on either.
    if drawn as u64 * 100 < simulation.entities(0) * 98 {
        Err("the picture is wrong".into())
    } else {
        Ok(())
    }
}

/// Each scalar is a column of its own, so each is a vertex buffer of its own.
fn pipeline(device: &wgpu::Device, side: f64) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(SHADER.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let attributes =
        [wgpu::vertex_attr_array![0 => Float32], wgpu::vertex_attr_array![1 => Float32]];
    let buffers = &attributes.each_ref().map(|attributes| {
        Some(wgpu::VertexBufferLayout {
            array_stride: 4,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes,
        })
    });
    let constants =
        wgpu::PipelineCompilationOptions { constants: &[("SIDE", side)], ..Default::default() };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: constants.clone(),
            buffers,
        },
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::PointList,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: constants,
            targets: &[Some(FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}

/// Once for each frame. The parts are good until the simulation next steps.
fn draw_birds(
    gpu: &Handles,
    pipeline: &wgpu::RenderPipeline,
    target: &wgpu::Texture,
    simulation: &mut Simulation,
) -> Result<(), Box<dyn Error>> {
    let mut parts_of = |field| -> Result<_, Box<dyn Error>> {
        let (_, column) = simulation.model().field("Bird", field)?;
        Ok(simulation.device_column(0, column)?.ok_or("the world is on no GPU")?)
    };
    let (xs, ys) = (parts_of("Position.value.x")?, parts_of("Position.value.y")?);
    let (view, mut encoder) = (
        target.create_view(&Default::default()),
        gpu.device.create_command_encoder(&Default::default()),
    );
    let attachment = wgpu::RenderPassColorAttachment {
        view: &view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(pipeline);
    for (x, y) in xs.into_iter().zip(ys) {
        let birds = (x.bytes.end - x.bytes.start) as u32 / 4;
        pass.set_vertex_buffer(0, x.buffer.slice(x.bytes));
        pass.set_vertex_buffer(1, y.buffer.slice(y.bytes));
        pass.draw(0..birds, 0..1);
    }
    drop(pass);
    gpu.queue.submit([encoder.finish()]);
    Ok(())
}

/// In place of presenting it.
fn read(gpu: &Handles, texture: &wgpu::Texture) -> Result<Vec<u32>, Box<dyn Error>> {
    let buffer = &gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (4 * WIDTH * HEIGHT).into(),
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * WIDTH), ..Default::default() };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    gpu.queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer
        .get_mapped_range(..)?
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_ne_bytes(*word))
        .collect())
}
