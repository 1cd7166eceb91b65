//! Carries out the transfers of growth: by a plain copy where a column moves as one, and otherwise
//! by a dispatch in which each word finds its own way.

use myriad_kernel::Result;
use myriad_world::executor::Traffic;

use super::moves::{Run, Transfer};
use crate::device::pipelines;
use crate::device::{Device, Submission};
use crate::stage::LANES;

/// With this many, the largest slab fits the other dimension.
const GROUPS_ACROSS: u32 = 64;

pub struct Mover<'d> {
    device: &'d Device,
    ways: Vec<Way>,
}

enum Way {
    Whole(Run),
    /// A list of runs.
    Apart(wgpu::Buffer),
}

impl<'d> Mover<'d> {
    pub fn new(device: &'d Device, traffic: &mut Traffic, runs: &[Vec<Run>]) -> Result<Self> {
        let way = |runs: &Vec<Run>| {
            if runs.len() <= 1 {
                return Ok(Way::Whole(runs.first().copied().unwrap_or_default()));
            }
            traffic.bytes_uploaded += size_of_val(&runs[..]) as u64;
            device.filled_buffer(runs.as_flattened(), wgpu::BufferUsages::STORAGE).map(Way::Apart)
        };
        Ok(Self { device, ways: runs.iter().map(way).collect::<Result<_>>()? })
    }

    /// Fills one new slab.
    pub fn fill(
        &self,
        traffic: &mut Traffic,
        slab: &wgpu::Buffer,
        old: &[wgpu::Buffer],
        transfers: &[Transfer],
    ) -> Result<Submission> {
        let (mut copies, mut dispatches) = (Vec::new(), Vec::new());
        for transfer in transfers {
            let source = &old[transfer.source.slab];
            match &self.ways[transfer.runs] {
                Way::Whole(run) => copies.push((source, copied_bytes(transfer, *run))),
                Way::Apart(runs) => dispatches.push(self.bind(transfer, [runs, source, slab])?),
            }
        }
        traffic.dispatches += dispatches.len() as u64;
        self.device.submit(|encoder| {
            for (source, [from, to, bytes]) in copies {
                encoder.copy_buffer_to_buffer(source, from, slab, to, bytes);
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for (pipeline, bindings, threads) in &dispatches {
                let groups = threads.div_ceil(LANES);
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, bindings, &[]);
                pass.dispatch_workgroups(
                    groups.min(GROUPS_ACROSS),
                    groups.div_ceil(GROUPS_ACROSS),
                    1,
                );
            }
        })
    }

    /// Also gives how many threads it needs.
    fn bind(
        &self,
        Transfer { source, destination, shift, .. }: &Transfer,
        storage: [&wgpu::Buffer; 3],
    ) -> Result<(wgpu::ComputePipeline, wgpu::BindGroup, u32)> {
        let parts =
            [source, destination].map(|part| [part.words.start, part.words.end, part.offset]);
        let words = parts.into_iter().flatten().map(|word| word as u32);
        let words: Vec<u32> = words.chain([*shift, GROUPS_ACROSS * LANES]).collect();
        let arguments = self.device.filled_buffer(&words, wgpu::BufferUsages::UNIFORM)?;
        let buffers = [&arguments].into_iter().chain(storage);
        let relocate = self.device.pipelines.relocate(self.device)?;
        let bindings = pipelines::bind_group(
            self.device,
            &relocate.get_bind_group_layout(0),
            buffers.map(wgpu::Buffer::as_entire_buffer_binding),
        );
        Ok((relocate, bindings, (source.words.end - source.words.start) as u32))
    }
}

/// Where the copy starts in each slab, and its length.
fn copied_bytes(Transfer { source, destination, shift, .. }: &Transfer, run: Run) -> [u64; 3] {
    let [old, new, _] = run.map(|rows| u64::from(rows >> shift));
    // All of the destination comes from the source.
    let from = source.offset + (destination.words.start - new + old - source.words.start);
    [from, destination.offset, destination.words.end - destination.words.start].map(|at| 4 * at)
}
