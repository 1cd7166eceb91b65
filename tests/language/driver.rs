//! Runs a program's WGSL on the Vulkan driver as it stands, with none of Myriad's compiler between.

use std::sync::LazyLock;

use wgpu::util::DeviceExt;

use crate::generator::{INPUT, Program};

/// The words of an `Input`.
pub type Row = [u32; 12];

pub struct Driver {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

/// The driver, unless there is none.
pub fn driver() -> Option<&'static Driver> {
    static DRIVER: LazyLock<Option<Driver>> = LazyLock::new(|| {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
        });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).ok()?;
        let (device, queue) =
            pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Some(Driver { device, queue })
    });
    DRIVER.as_ref()
}

impl Driver {
    /// The trace that `program` leaves for each row.
    pub fn traces(&self, program: &Program, rows: &[Row]) -> Vec<u32> {
        use wgpu::BufferUsages as Usage;
        let device = &self.device;
        let buffer = |contents: &[u8], usage| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };
        let zeros = vec![0; 4 * rows.len()];
        let inputs = buffer(bytemuck::cast_slice(rows), Usage::STORAGE);
        let traces = buffer(&zeros, Usage::STORAGE | Usage::COPY_SRC);
        let readable = buffer(&zeros, Usage::MAP_READ | Usage::COPY_DST);
        let pipeline = self.pipeline(program);
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[(0, &inputs), (1, &traces)].map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            }),
        });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&traces, 0, &readable, 0, None);
        self.queue.submit([encoder.finish()]);

        let (sender, mapped) = std::sync::mpsc::channel();
        readable.map_async(wgpu::MapMode::Read, .., move |outcome| sender.send(outcome).unwrap());
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        mapped.recv().unwrap().unwrap();
        bytemuck::cast_slice(&readable.get_mapped_range(..).unwrap()).to_vec()
    }

    fn pipeline(&self, Program { seed, source }: &Program) -> wgpu::ComputePipeline {
        let code = format!(
            "{source}{INPUT}
            @group(0) @binding(0) var<storage> inputs: array<Input>;
            @group(0) @binding(1) var<storage, read_write> traces: array<u32>;
            @compute @workgroup_size(128) fn main(@builtin(local_invocation_index) row: u32) {{
                if row >= arrayLength(&traces) {{ return; }}
                var output: Output{seed};
                program{seed}(inputs[row], &output);
                traces[row] = output.trace;
            }}"
        );
        let module = self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(&format!("program {seed}")),
            source: wgpu::ShaderSource::Wgsl(code.into()),
        });
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&format!("program {seed}")),
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }
}
