//! Finds what is under the pointer, and finds it again in later frames.

use myriad::glam::{UVec3, Vec2, Vec3};
use myriad::{Result, TableId};

use super::block::{ID, MOST_ROWS, Uniform};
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
                Some((_, shown, row)) => Some(Pick::Entity(shown.id(stage, row)?)),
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
                if let Some((row, place)) = shown.find(stage, pick)? {
                    let (name, table) = (shown.layer.name.clone(), shown.layer.table);
                    return Ok(Some(Found { name, table, row, place }));
                }
            }
            Ok(None)
        })
    }
}

impl Shown {
    fn id(&self, stage: &Stage, row: usize) -> Result<[u32; 2]> {
        let block = &self.blocks[row / MOST_ROWS];
        let words = stage.read(8, |encoder, words| {
            for at in 0..2 {
                let from = block.start(&self.columns, ID + at) + row % MOST_ROWS;
                encoder.copy_buffer_to_buffer(
                    &block.buffer,
                    4 * from as u64,
                    words,
                    4 * at as u64,
                    4,
                );
            }
        })?;
        Ok([words[0], words[1]])
    }

    fn find(&self, stage: &Stage, pick: &Pick) -> Result<Option<(usize, Vec3)>> {
        Ok(match (pick, self.lattice) {
            (Pick::Cell { grid, row }, Some(UVec3 { x, y, .. }))
                if *grid == self.layer.name && *row < self.rows =>
            {
                let at = *row as u32;
                Some((*row, UVec3::new(at % x, at / x % y, at / x / y).as_vec3() + 0.5))
            }
            (&Pick::Entity(wanted), _) if self.columns[ID].is_some() => {
                let answers =
                    stage.ask(Probe::Id, self.each_block(Uniform { wanted, ..self.uniform() }))?;
                self.blocks.iter().zip(answers).find_map(|(block, [row, x, y, z, ..])| {
                    Some((
                        block.rows.start + row.checked_sub(1)? as usize,
                        [x, y, z].map(f32::from_bits).into(),
                    ))
                })
            }
            _ => None,
        })
    }
}
