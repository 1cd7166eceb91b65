//! Copies what a scene shows to the drawing device. From a GPU no row comes back to the CPU.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use myriad::glam::{UVec3, Vec3, Vec4};
use myriad::scene::{Layer, Paint};
use myriad::{ColumnRef, Result, Scalar, Simulation, wgpu};

use super::block::{self, Block, Columns, MOST_ROWS, Uniform};
use super::stage::{Probe, guarded};
use super::{Bounds, Stage};

/// The first world of a simulation at one tick.
#[derive(Default)]
pub struct Frame {
    pub layers: Vec<Shown>,
    pub bounds: Bounds,
}

/// One layer of a frame.
pub struct Shown {
    pub layer: Layer,
    pub rows: usize,
    /// The numbers at the two ends of its colours.
    pub range: [f32; 2],
    /// The sides of the lattice that its rows fill, if they have no positions.
    pub(super) lattice: Option<UVec3>,
    pub(super) columns: Columns,
    pub(super) blocks: Vec<Block>,
}

impl Shown {
    /// Whether it is a grid that lies flat.
    pub(super) fn is_sheet(&self) -> bool {
        self.layer.is_grid && self.lattice.is_some_and(|sides| sides.z == 1)
    }

    /// What all its blocks have in common, whatever the camera.
    pub(super) fn uniform(&self) -> Uniform {
        let is_whole = self.layer.position.first().is_some_and(|own| own.scalar != Scalar::F32);
        Uniform {
            lattice: self.lattice.unwrap_or_default().into(),
            range: self.range,
            spot: u32::from(is_whole && self.layer.has_place())
                << u32::from(self.layer.is_scattered),
            hides_least: (self.layer.is_grid && !self.is_sheet()).into(),
            ..Uniform::zeroed()
        }
    }

    pub(super) fn each_block(
        &self,
        shared: Uniform,
    ) -> impl Iterator<Item = (Uniform, &wgpu::Buffer)> {
        self.blocks.iter().map(move |own| (own.uniform(&self.columns, &shared), &*own.buffer))
    }
}

/// Takes frames of one run. Scales that the model leaves open grow to hold all that it has seen.
pub struct Photographer {
    stage: Stage,
    /// Whether frames hold ids, so that entities can be picked.
    with_ids: bool,
    /// Those that no frame holds are used again.
    buffers: Vec<Arc<wgpu::Buffer>>,
    /// For each layer, its least and greatest place and colour.
    seen: BTreeMap<String, [Vec4; 2]>,
}

impl Photographer {
    pub fn new(stage: &Stage, with_ids: bool) -> Self {
        Self { stage: stage.clone(), with_ids, buffers: Vec::new(), seen: BTreeMap::new() }
    }

    pub fn forget_scales(&mut self) {
        self.seen.clear();
    }

    pub fn take(&mut self, simulation: &mut Simulation, layers: &[Layer]) -> Result<Frame> {
        guarded(&self.stage.gpu.device.clone(), || {
            let (mut shown, mut whole) = (Vec::new(), None::<[Vec3; 2]>);
            for layer in layers.iter().filter(|layer| !layer.is_hidden) {
                let sides = simulation.model().sides_of(layer, simulation.starts().parameters(0));
                let sides =
                    sides.map(|all| Vec3::from([0, 1, 2].map(|at| *all.get(at).unwrap_or(&1.0))));
                let mut own = self.copy(simulation, layer, sides)?;
                let own_box = self.measure(&mut own, sides)?;
                let join = |[a, b]: [Vec3; 2], [c, d]: [Vec3; 2]| [a.min(c), b.max(d)];
                whole = whole.into_iter().chain(own_box).reduce(join);
                shown.push(own);
            }
            self.buffers.retain(|buffer| Arc::strong_count(buffer) > 1);
            let [low, high] = whole.unwrap_or([Vec3::NEG_ONE, Vec3::ONE]);
            // A side of no length gets one that shows beside its place.
            let slack =
                Vec3::select(high.cmpgt(low), Vec3::ZERO, (low.abs() * 1e-3).max(Vec3::ONE));
            let is_deep =
                |own: &Shown| own.layer.position.len() == 3 || own.layer.is_grid && !own.is_sheet();
            let bounds = Bounds {
                low: low - slack,
                high: high + slack,
                is_3d: shown.iter().any(is_deep),
                is_plot: !shown.iter().any(|own| own.layer.has_place() || own.lattice.is_some()),
            };
            Ok(Frame { layers: shown, bounds })
        })
    }

    fn copy(
        &mut self,
        simulation: &mut Simulation,
        layer: &Layer,
        sides: Option<Vec3>,
    ) -> Result<Shown> {
        let rows = simulation.rows(0, layer.table)?;
        let columns = block::columns_of(
            layer,
            (self.with_ids || layer.is_scattered).then(|| simulation.model()),
        );
        let blocks = Vec::from_iter((0..rows).step_by(MOST_ROWS).map(|first| {
            let rows = first..rows.min(first + MOST_ROWS);
            Block { buffer: self.buffer(4 * rows.len() * columns.iter().flatten().count()), rows }
        }));
        let mut encoder = self.stage.encoder();
        for (slot, column) in
            columns.iter().enumerate().filter_map(|(slot, own)| Some((slot, own.as_ref()?.0)))
        {
            self.copy_column(&mut encoder, simulation, column, &blocks, |own| {
                own.start(&columns, slot)
            })?;
        }
        self.stage.gpu.queue.submit([encoder.finish()]);
        let width = (rows as f64).sqrt().ceil().max(1.0) as u32;
        let square = UVec3::new(width, (rows as u32).div_ceil(width).max(1), 1);
        let lattice = layer.position.is_empty().then(|| sides.map_or(square, |own| own.as_uvec3()));
        Ok(Shown { layer: layer.clone(), rows, range: [0.0, 1.0], lattice, columns, blocks })
    }

    fn copy_column(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        simulation: &mut Simulation,
        column: ColumnRef,
        blocks: &[Block],
        start: impl Fn(&Block) -> usize,
    ) -> Result<()> {
        let Some(parts) = simulation.device_column(0, column)? else {
            return blocks.iter().try_for_each(|block| {
                let words = simulation.words(0, column, block.rows.clone())?;
                let at = 4 * start(block) as u64;
                self.stage.gpu.queue.write_buffer(&block.buffer, at, bytemuck::cast_slice(&words));
                Ok(())
            });
        };
        let mut row = 0;
        for mut part in parts {
            while let Some(block) = blocks
                .get(row / MOST_ROWS)
                .filter(|own| !part.bytes.is_empty() && row < own.rows.end)
            {
                let bytes =
                    (part.bytes.end - part.bytes.start).min(4 * (block.rows.end - row) as u64);
                let to = 4 * (start(block) + row - block.rows.start) as u64;
                encoder.copy_buffer_to_buffer(
                    &part.buffer,
                    part.bytes.start,
                    &block.buffer,
                    to,
                    bytes,
                );
                (part.bytes.start, row) = (part.bytes.start + bytes, row + bytes as usize / 4);
            }
        }
        Ok(())
    }

    /// Sizes are rounded up, so that a buffer still fits when a population has changed a little.
    fn buffer(&mut self, bytes: usize) -> Arc<wgpu::Buffer> {
        let size = bytes.max(256).next_multiple_of(bytes.next_power_of_two().max(256) / 4) as u64;
        let is_free = |own: &&Arc<wgpu::Buffer>| Arc::strong_count(own) == 1 && own.size() == size;
        self.buffers.iter().find(is_free).cloned().unwrap_or_else(|| {
            let new = Arc::new(self.stage.storage(size));
            self.buffers.push(new.clone());
            new
        })
    }

    /// Settles its range of colours, and returns the box that it takes, if it has ever had a row.
    fn measure(&mut self, shown: &mut Shown, sides: Option<Vec3>) -> Result<Option<[Vec3; 2]>> {
        let sides = sides.or(shown.lattice.map(|own| own.as_vec3()));
        let range = if let Paint::Scale { range, .. } = shown.layer.paint {
            range
        } else {
            Some([0.0, 1.0])
        };
        let [low, high] = self
            .seen
            .entry(shown.layer.name.clone())
            .or_insert([Vec4::INFINITY, Vec4::NEG_INFINITY]);
        if sides.is_none() || range.is_none() {
            // A word of 0 becomes a NaN, which is passed over.
            let float =
                |word: u32| f32::from_bits(if word >> 31 == 1 { word ^ 1 << 31 } else { !word });
            for found in self.stage.ask(Probe::Extremes, shown.each_block(shown.uniform()))? {
                for at in 0..4 {
                    high[at] = high[at].max(float(found[at]));
                    low[at] = low[at].min(float(!found[at + 4]));
                }
            }
        }
        shown.range = range.unwrap_or(if low.w <= high.w { [low.w, high.w] } else { [0.0, 1.0] });
        let measured = low.truncate().is_finite().then(|| [low.truncate(), high.truncate()]);
        Ok(sides.map(|sides| [Vec3::ZERO, sides]).or(measured))
    }
}
