//! Some rows of a layer in one buffer, as `rows.wgsl` reads them.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use myriad::scene::{Layer, Paint, Source};
use myriad::{ColumnRef, Model, Scalar, wgpu};

/// With every column, these fit the 128 MiB that any device can bind. A pick has 20 bits for a row.
pub const MOST_ROWS: usize = 1 << 20;
const POSITION: usize = 0;
const COLOR: usize = 3;
const SIZE: usize = 7;
const HEADING: usize = 8;
const MASK: usize = 11;
pub const ID: usize = 12;

/// The columns that a layer is drawn from, each in its slot.
pub type Columns = [Option<(ColumnRef, Scalar)>; 16];

pub fn columns_of(layer: &Layer, ids_from: Option<&Model>) -> Columns {
    let mut columns = Columns::default();
    let color = match &layer.paint {
        Paint::Plain(_) => &[],
        Paint::Channels(sources) => &sources[..],
        Paint::Scale { source, .. } => std::slice::from_ref(source),
    };
    for (first, sources) in [
        (POSITION, &layer.position[..]),
        (COLOR, color),
        (SIZE, layer.size_by.as_slice()),
        (HEADING, &layer.heading),
        (MASK, layer.shown_if.as_slice()),
    ] {
        for (slot, Source { column, scalar, .. }) in (first..).zip(sources) {
            columns[slot] = Some((*column, *scalar));
        }
    }
    let ids = ids_from.filter(|_| !layer.is_grid).and_then(|model| model.id_columns(layer.table));
    for (slot, column) in (ID..).zip(ids.into_iter().flatten()) {
        columns[slot] = Some((column, Scalar::U32));
    }
    columns
}

#[derive(Clone)]
pub struct Block {
    pub buffer: Arc<wgpu::Buffer>,
    pub rows: Range<usize>,
}

impl Block {
    /// The word at which a slot's column starts. Those that are there lie end to end.
    pub fn start(&self, columns: &Columns, slot: usize) -> usize {
        columns[..slot].iter().flatten().count() * self.rows.len()
    }

    /// `shared`, with where these rows are.
    pub fn uniform(&self, columns: &Columns, shared: &Uniform) -> Uniform {
        let place = |slot: usize| match columns[slot] {
            None => u32::MAX,
            Some((_, scalar)) => {
                let form = u32::from(scalar == Scalar::I32) + 2 * u32::from(scalar == Scalar::F32);
                (self.start(columns, slot) as u32) << 2 | form
            }
        };
        Uniform {
            columns: std::array::from_fn(place),
            first_row: self.rows.start as u32,
            rows: self.rows.len() as u32,
            ..*shared
        }
    }
}

/// `Block` in `rows.wgsl`, which says what each field is.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Uniform {
    pub matrix: [f32; 16],
    pub columns: [u32; 16],
    pub color: [f32; 4],
    pub lattice: [u32; 3],
    pub paint: u32,
    pub pixels: [f32; 2],
    pub cursor: [f32; 2],
    pub range: [f32; 2],
    pub wanted: [u32; 2],
    pub first_row: u32,
    pub rows: u32,
    pub width: f32,
    pub is_arrow: u32,
    pub is_solid: u32,
    pub spot: u32,
    pub crowding: f32,
    pub hides_least: u32,
    pub palette: [[u8; 4]; 256],
}
