//! The storage buffers of a batch.

use std::ops::Range;

use myriad_kernel::Result;
use myriad_kernel::ir::ColumnRef;
use myriad_world::executor::{Pool, Traffic};

use super::mover::Mover;
use super::moves::Moves;
use super::{Array, Layout, Piece};
use crate::device::Device;

/// wgpu holds a copy of each upload until the device has taken it. This caps those copies.
const MOST_STAGED_WORDS: u64 = 1 << 23;

pub struct Heap {
    pub layout: Layout,
    slabs: Vec<wgpu::Buffer>,
    /// The words uploaded since the device was last waited for.
    staged: u64,
}

impl Heap {
    /// A heap of zeros.
    pub fn new(device: &Device, layout: Layout) -> Result<Self> {
        let slabs = layout.slabs.iter().map(|words| new_slab(device, *words));
        Ok(Self { slabs: slabs.collect::<Result<_>>()?, layout, staged: 0 })
    }

    pub fn slab(&self, slab: usize) -> &wgpu::Buffer {
        &self.slabs[slab]
    }

    /// The parts of slabs that hold some words of an array.
    pub fn pieces(&self, array: Array, mut words: Range<u64>) -> Vec<Piece<'_>> {
        let mut pieces = Vec::new();
        while !words.is_empty() {
            let home = self.layout.locate(array, words.start);
            let length = home.words.min(words.end - words.start);
            let buffer = &self.slabs[home.slab];
            pieces.push(Piece { buffer, words: home.offset..home.offset + length });
            words.start += length;
        }
        pieces
    }

    /// As [`Heap::pieces`], for some rows of one world.
    pub fn rows(&self, world: usize, at: ColumnRef, rows: Range<usize>) -> Vec<Piece<'_>> {
        let first =
            u64::from(self.layout.pool(self.layout.pool_id(Pool::Rows(at.table))).first(world));
        self.pieces(
            Array::column(at.table, at.column),
            first + rows.start as u64..first + rows.end as u64,
        )
    }

    pub fn write(
        &mut self,
        device: &Device,
        traffic: &mut Traffic,
        (array, mut start): (Array, u64),
        words: &[u32],
    ) -> Result<()> {
        for mut part in words.chunks(MOST_STAGED_WORDS as usize) {
            let length = part.len() as u64;
            if self.staged + length > MOST_STAGED_WORDS {
                device.wait(&device.submit(|_| {})?)?;
                traffic.waits += 1;
                self.staged = 0;
            }
            for Piece { buffer, words } in self.pieces(array, start..start + length) {
                let (head, rest) = part.split_at((words.end - words.start) as usize);
                device.queue.write_buffer(buffer, 4 * words.start, bytemuck::cast_slice(head));
                part = rest;
            }
            start += length;
            self.staged += length;
            traffic.bytes_uploaded += 4 * length;
        }
        Ok(())
    }

    /// Notes that the device has been waited for.
    pub fn settle(&mut self) {
        self.staged = 0;
    }

    /// Moves to a larger layout, on the device. It fills one new slab at a time and frees the old
    /// ones behind it, so it never needs more than two slabs to spare.
    pub fn relocate(&mut self, device: &Device, traffic: &mut Traffic, new: Layout) -> Result<()> {
        let Moves { runs, transfers, kept } = Moves::between(&self.layout, &new);
        let mover = Mover::new(device, traffic, &runs)?;
        let mut last_use = vec![Some(0); self.slabs.len()];
        for (slab, transfers) in transfers.iter().enumerate() {
            transfers.iter().for_each(|transfer| last_use[transfer.source.slab] = Some(slab));
        }
        kept.values().for_each(|slab| last_use[*slab] = None);
        let old = std::mem::take(&mut self.slabs);
        let replaced = old.iter().zip(&last_use).filter(|(_, last)| last.is_some());
        let replaced_words: u64 = replaced.map(|(slab, _)| slab.size() / 4).sum();
        let is_large = replaced_words > 2 * new.sizing.slab_words;
        // A destroyed slab keeps its memory until the work that last read it has been waited for.
        let mut last_read = None;
        for (at, (words, transfers)) in new.slabs.iter().zip(&transfers).enumerate() {
            if let Some(slab) = kept.get(&at) {
                self.slabs.push(old[*slab].clone());
                continue;
            }
            if let Some(filling) = last_read.take().filter(|_| is_large) {
                device.wait(&filling)?;
                traffic.waits += 1;
            }
            let slab = new_slab(device, *words)?;
            let filling = mover.fill(traffic, &slab, &old, transfers)?;
            self.slabs.push(slab);
            let spent = old.iter().zip(&last_use).filter(|(_, last)| **last == Some(at));
            spent.for_each(|(slab, _)| slab.destroy());
            last_read = last_use.contains(&Some(at)).then_some(filling);
        }
        self.layout = new;
        Ok(())
    }
}

fn new_slab(device: &Device, words: u64) -> Result<wgpu::Buffer> {
    use wgpu::BufferUsages as Usage;
    device.buffer(4 * words, Usage::STORAGE | Usage::VERTEX | Usage::COPY_SRC | Usage::COPY_DST)
}
