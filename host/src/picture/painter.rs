//! Draws frames into a texture.

use myriad::glam::UVec2;
use myriad::scene::{ColorMap, Paint, Shape};
use myriad::wgpu::{self, TextureFormat, TextureUsages};
use myriad::{Code, Error, Result};

use super::block::Uniform;
use super::stage::{Probe, guarded};
use super::{Bounds, Frame, Lens, Shown, Stage};

pub const BACKGROUND: [u8; 3] = [13, 16, 22];
const COLORS: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTHS: TextureFormat = TextureFormat::Depth32Float;
/// The counts of density, at 16 bytes a pixel, then fit the 128 MiB that any device can bind.
const MOST_PIXELS: u32 = 1 << 23;
const LONGEST_SIDE: u32 = 8192;
/// With fewer pixels than this to each entity, marks could not be told apart.
const PIXELS_PER_MARK: f32 = 4.0;

pub struct Painter {
    stage: Stage,
    marks: wgpu::RenderPipeline,
    solid_marks: wgpu::RenderPipeline,
    cells: wgpu::RenderPipeline,
    density: wgpu::RenderPipeline,
    canvas: Option<Canvas>,
}

/// What depends on the size of the picture.
struct Canvas {
    size: UVec2,
    colors: wgpu::TextureView,
    depths: wgpu::TextureView,
    counts: Option<wgpu::Buffer>,
}

/// The colours of a scale, from its least number to its greatest.
pub fn palette_of(map: ColorMap, own: &[[u8; 3]]) -> [[u8; 4]; 256] {
    let gradient = match map {
        ColorMap::Viridis => colorous::VIRIDIS,
        ColorMap::Cividis => colorous::CIVIDIS,
        ColorMap::Magma => colorous::MAGMA,
        ColorMap::Plasma => colorous::PLASMA,
    };
    std::array::from_fn(|step| {
        let [red, green, blue] = own.len().checked_sub(1).map_or_else(
            || gradient.eval_rational(step, 256).into_array(),
            |last| {
                let at = (step * last) as f32 / 255.0;
                let [from, to] = [at.floor(), at.ceil()].map(|at| own[at as usize].map(f32::from));
                [0, 1, 2]
                    .map(|part| (from[part] + at.fract() * (to[part] - from[part])).round() as u8)
            },
        );
        [red, green, blue, 255]
    })
}

impl Shown {
    /// Whether its entities are too many for the pixels that they cover.
    pub fn is_dense(&self, lens: &Lens) -> bool {
        !self.is_sheet() && self.rows as f32 * PIXELS_PER_MARK > lens.covered
    }

    pub(super) fn uniform_through(&self, lens: &Lens, bounds: &Bounds) -> Uniform {
        let room = (lens.covered / self.rows.max(1) as f32).sqrt();
        let width = match (self.layer.shape, self.layer.size) {
            (Shape::Point, _) => 0.0,
            (_, Some(size)) => size * lens.scale,
            _ if self.lattice.is_some() => 0.85 * lens.scale,
            _ if bounds.is_plot => (0.3 * room).min(7.0),
            (Shape::Arrow, _) => (0.45 * room).min(0.03 * lens.covered.sqrt()),
            (Shape::Disc, _) => (0.45 * room).min(0.015 * lens.covered.sqrt()),
        };
        let mut uniform = Uniform {
            matrix: lens.matrix.to_cols_array(),
            pixels: lens.pixels.into(),
            width,
            is_arrow: (self.layer.shape == Shape::Arrow).into(),
            // Marks that fade must not hide those behind them.
            is_solid: (bounds.is_3d
                && !matches!(&self.layer.paint, Paint::Channels(all) if all.len() == 4))
            .into(),
            crowding: room.powi(-2),
            ..self.uniform()
        };
        match &self.layer.paint {
            &Paint::Plain([red, green, blue]) => {
                uniform.color = [red, green, blue, 255].map(|own| f32::from(own) / 255.0)
            }
            Paint::Channels(_) => uniform.paint = 1,
            Paint::Scale { map, palette, .. } => {
                (uniform.paint, uniform.palette) = (2, palette_of(*map, palette))
            }
        }
        uniform
    }
}

impl Painter {
    pub fn new(stage: &Stage) -> Result<Self> {
        let pipeline = |what: &str, is_solid: bool| {
            let (module, vertex, fragment) =
                (&stage.shader, format!("place_{what}"), format!("fill_{what}"));
            stage.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(what),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(&vertex),
                    compilation_options: Default::default(),
                    buffers: &[],
                },
                primitive: wgpu::PrimitiveState {
                    topology: wgpu::PrimitiveTopology::TriangleStrip,
                    ..Default::default()
                },
                depth_stencil: is_solid.then(|| wgpu::DepthStencilState {
                    format: DEPTHS,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(wgpu::CompareFunction::LessEqual),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(&fragment),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        blend: Some(wgpu::BlendState::ALPHA_BLENDING),
                        ..COLORS.into()
                    })],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        guarded(&stage.gpu.device, || {
            Ok(Self {
                stage: stage.clone(),
                marks: pipeline("mark", false),
                solid_marks: pipeline("mark", true),
                cells: pipeline("cells", false),
                density: pipeline("density", false),
                canvas: None,
            })
        })
    }

    /// The factor, up to 1, that brings a size within the limits.
    pub fn shrinkage(size: UVec2) -> f32 {
        let by_area = (MOST_PIXELS as f32 / size.as_vec2().element_product()).sqrt();
        by_area.min(LONGEST_SIDE as f32 / size.max_element() as f32).min(1.0)
    }

    pub fn check_size(size: UVec2) -> Result<()> {
        if size.min_element() > 0 && Self::shrinkage(size) == 1.0 {
            return Ok(());
        }
        Err(Error::new(Code::Limit, format!("a picture cannot be {} by {} pixels", size.x, size.y))
            .help(format!("a side is from 1 to {LONGEST_SIDE}, with {MOST_PIXELS} pixels in all, enough for 3840x2160")))
    }

    fn new_canvas(&self, size: UVec2) -> Canvas {
        let texture = |format, usage| {
            let texture = self.stage.gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | usage,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        let colors = texture(COLORS, TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC);
        Canvas { size, colors, depths: texture(DEPTHS, TextureUsages::empty()), counts: None }
    }

    /// Returns the picture. The next of the same size takes its place.
    pub fn draw(&mut self, frame: &Frame, lens: &Lens) -> Result<wgpu::TextureView> {
        guarded(&self.stage.gpu.device.clone(), || {
            let size = lens.pixels.as_uvec2();
            let mut canvas = self
                .canvas
                .take()
                .filter(|own| own.size == size)
                .unwrap_or_else(|| self.new_canvas(size));
            let mut encoder = self.stage.encoder();
            canvas.begin(&mut encoder, true, frame.bounds.is_3d);
            for shown in frame.layers.iter().filter(|own| own.rows > 0) {
                self.draw_layer(&mut encoder, &mut canvas, shown, lens, &frame.bounds);
            }
            self.stage.gpu.queue.submit([encoder.finish()]);
            Ok(self.canvas.insert(canvas).colors.clone())
        })
    }

    fn draw_layer(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        canvas: &mut Canvas,
        shown: &Shown,
        lens: &Lens,
        bounds: &Bounds,
    ) {
        let shared = shown.uniform_through(lens, bounds);
        let quads = |pass: &mut wgpu::RenderPass,
                     pipeline: &wgpu::RenderPipeline,
                     uniform: &Uniform,
                     words: &wgpu::Buffer,
                     count| {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(
                0,
                &self.stage.bind(&pipeline.get_bind_group_layout(0), uniform, &[words]),
                &[],
            );
            pass.draw(0..4, 0..count);
        };
        if shown.is_dense(lens) {
            let bytes = 16 * u64::from(canvas.size.element_product());
            let counts = canvas.counts.get_or_insert_with(|| self.stage.storage(bytes)).clone();
            encoder.clear_buffer(&counts, 0, None);
            for (uniform, rows) in shown.each_block(shared) {
                self.stage.probe(encoder, Probe::CountByPixel, &uniform, [rows, &counts]);
            }
            return quads(
                &mut canvas.begin(encoder, false, false),
                &self.density,
                &shared,
                &counts,
                1,
            );
        }
        let is_solid = shared.is_solid != 0 && !shown.is_sheet();
        let mut pass = canvas.begin(encoder, false, is_solid);
        for (uniform, rows) in shown.each_block(shared) {
            match (shown.is_sheet(), is_solid) {
                (true, _) => quads(&mut pass, &self.cells, &uniform, rows, 1),
                (_, true) => quads(&mut pass, &self.solid_marks, &uniform, rows, uniform.rows),
                _ => quads(&mut pass, &self.marks, &uniform, rows, uniform.rows),
            }
        }
    }

    /// Draws a frame, and returns its red, green and blue, row by row from the top.
    pub fn photograph(&mut self, frame: &Frame, lens: &Lens) -> Result<Vec<u8>> {
        let view = self.draw(frame, lens)?;
        let (texture, size) = (view.texture(), view.texture().size());
        let stride = (4 * size.width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let words = guarded(&self.stage.gpu.device, || {
            self.stage.read((stride * size.height).into(), |encoder, buffer| {
                let layout = wgpu::TexelCopyBufferLayout {
                    bytes_per_row: Some(stride),
                    ..Default::default()
                };
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    size,
                );
            })
        })?;
        let mut pixels = vec![[0; 3]; (size.width * size.height) as usize];
        for (to, from) in
            pixels.chunks_mut(size.width as usize).zip(words.chunks(stride as usize / 4))
        {
            to.iter_mut()
                .zip(from)
                .for_each(|(to, word)| [to[0], to[1], to[2], _] = word.to_ne_bytes());
        }
        Ok(pixels.into_flattened())
    }
}

impl Canvas {
    fn begin<'e>(
        &self,
        encoder: &'e mut wgpu::CommandEncoder,
        clears: bool,
        with_depth: bool,
    ) -> wgpu::RenderPass<'e> {
        fn operations<T>(clear: Option<T>) -> wgpu::Operations<T> {
            wgpu::Operations {
                load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear),
                store: wgpu::StoreOp::Store,
            }
        }
        let [r, g, b] = BACKGROUND.map(|part| f64::from(part) / 255.0);
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &self.colors,
                depth_slice: None,
                resolve_target: None,
                ops: operations(clears.then_some(wgpu::Color { r, g, b, a: 1.0 })),
            })],
            depth_stencil_attachment: with_depth.then(|| wgpu::RenderPassDepthStencilAttachment {
                view: &self.depths,
                depth_ops: Some(operations(clears.then_some(1.0))),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}
