//! Finds what is under the pointer, and finds it again in later frames.

use myriad::glam::{UVec3, Vec2, Vec3};
use myriad::{Result, TableId};

use super::block::{ID, MOST_ROWS, POSITION, Uniform};
use super::stage::{Probe, guarded};
use super::{Frame, Lens, Shown, Stage};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pick {
    /// Its slot and generation.
    Entity([u32; 2]),
    Cell {
        grid: String,
        row: usize,
    },
}

/// Where a pick is in one frame.
pub struct Found {
    pub name: String,
    pub table: TableId,
    pub row: usize,
    pub place: Vec3,
}

impl Frame {
    /// The mark that best fits a click, or else the cell there.
    pub fn pick(&self, stage: &Stage, lens: &Lens, cursor: Vec2) -> Result<Option<Pick>> {
        guarded(&stage.gpu.device, || {
            let mut best = None::<(u32, &Shown, usize)>;
            for shown in self.layers.iter().filter(|own| !own.is_sheet()) {
                let shared =
                    Uniform { cursor: cursor.into(), ..shown.uniform_through(lens, &self.bounds) };
                let answers = stage.ask(Probe::Nearest, shown.each_block(shared))?;
                for (block, [key, ..]) in shown.blocks.iter().zip(answers) {
                    let (fit, row) = (key / MOST_ROWS as u32, key as usize % MOST_ROWS);
                    if fit >= best.map_or(1, |(best, ..)| best) {
                        best = Some((fit, shown, block.rows.start + row));
                    }
                }
            }
            let cell = |shown: &Shown, row| Pick::Cell { grid: shown.layer.name.clone(), row };
            Ok(match best {
                Some((_, shown, row)) if shown.layer.is_grid => Some(cell(shown, row)),
                Some((_, shown, row)) => Some(Pick::Entity(shown.words(stage, ID, row)?)),
                None if self.bounds.is_3d => None,
                None => self.layers.iter().rev().filter(|own| own.is_sheet()).find_map(|shown| {
                    let (at, sides) = (lens.place_at(cursor).truncate(), shown.lattice?.truncate());
                    let is_inside = at.min_element() >= 0.0 && at.cmplt(sides.as_vec2()).all();
                    is_inside.then(|| cell(shown, at.y as usize * sides.x as usize + at.x as usize))
                }),
            })
        })
    }

    /// `None` if it has died, is not yet born, or is in a layer that is hidden.
    pub fn find(&self, stage: &Stage, pick: &Pick) -> Result<Option<Found>> {
        guarded(&stage.gpu.device, || {
            for shown in &self.layers {
                let row = match pick {
                    Pick::Cell { grid, row } => {
                        (*grid == shown.layer.name && *row < shown.rows).then_some(*row)
                    }
                    Pick::Entity(_) if shown.columns[ID].is_none() => None,
                    &Pick::Entity(wanted) => {
                        let answers = stage.ask(
                            Probe::Id,
                            shown.each_block(Uniform { wanted, ..shown.uniform() }),
                        )?;
                        let mut found = shown.blocks.iter().zip(answers);
                        found.find_map(|(block, [row, ..])| {
                            Some(block.rows.start + row.checked_sub(1)? as usize)
                        })
                    }
                };
                if let Some(row) = row {
                    let (name, table) = (shown.layer.name.clone(), shown.layer.table);
                    return Ok(Some(Found { name, table, row, place: shown.place(stage, row)? }));
                }
            }
            Ok(None)
        })
    }
}

impl Shown {
    /// One row's words in the slots from `first` on. A slot with no column gives 0.
    fn words<const N: usize>(&self, stage: &Stage, first: usize, row: usize) -> Result<[u32; N]> {
        let block = &self.blocks[row / MOST_ROWS];
        let words = stage.read(4 * N as u64, |encoder, words| {
            for at in (0..N).filter(|at| self.columns[first + at].is_some()) {
                let from = block.start(&self.columns, first + at) + row % MOST_ROWS;
                encoder.copy_buffer_to_buffer(
                    &block.buffer,
                    4 * from as u64,
                    words,
                    4 * at as u64,
                    4,
                );
            }
        })?;
        Ok(std::array::from_fn(|at| words[at]))
    }

    fn place(&self, stage: &Stage, row: usize) -> Result<Vec3> {
        if let Some(UVec3 { x, y, .. }) = self.lattice {
            return Ok(UVec3::new(row as u32 % x, row as u32 / x % y, row as u32 / x / y)
                .as_vec3()
                + 0.5);
        }
        let words: [u32; 3] = self.words(stage, POSITION, row)?;
        let place = Vec3::from([0, 1, 2].map(|at| {
            self.layer
                .position
                .get(at)
                .and_then(|own| own.scalar.number(&words[at..]))
                .unwrap_or(0.0) as f32
        }));
        Ok(if self.layer.position.len() == 1 {
            Vec3::new(row as f32, place.x, 0.0)
        } else {
            place + self.uniform().nudge
        })
    }
}
