//! Finds the copies of a column that can be moves, since the original is overwritten before it is read
//! again. So it is with the starting view of most grids. The two columns then exchange their memory.

use std::collections::BTreeSet;
use std::mem::swap;

use myriad_kernel::ir::{ColumnId, Kernel, Op};

use crate::column::Column;
use crate::team::Team;

/// A store that the kernel leaves out, and the executor makes after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub from: ColumnId,
    pub to: ColumnId,
}

impl Move {
    /// The moves of a kernel, after which the contents of the `spent` columns no longer matter.
    pub fn all_of(kernel: &Kernel, mut spent: BTreeSet<ColumnId>) -> Vec<Self> {
        let stores = Vec::from_iter(kernel.ops().filter_map(|op| match *op {
            Op::Store { column, value } => Some((column, value)),
            _ => None,
        }));
        stores.iter().for_each(|(stored, _)| _ = spent.remove(stored));
        let moves = stores.into_iter().filter_map(|(to, value)| match kernel[value].op {
            Op::Load(from) if spent.remove(&from) => Some(Self { from, to }),
            _ => None,
        });
        moves.collect()
    }

    pub fn make(self, table: &mut [Column], rows: usize, team: Team) {
        let both = table.get_disjoint_mut([self.from.index(), self.to.index()]);
        let [from, to] = both.expect("nothing moves from a column that is stored");
        // A borrowed column may be longer, and a world must not keep more than its own room.
        if from.len() == to.len() {
            return swap(from, to);
        }
        team.each_piece(&mut to[..rows], |first, piece| {
            piece.copy_from_slice(&from[first..][..piece.len()]);
        });
    }
}
