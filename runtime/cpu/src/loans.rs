//! Hands columns to the host and takes them back, without copying them.

use std::mem::swap;

use myriad_kernel::Result;
use myriad_world::executor::{Loan, Place, Standing};
use myriad_world::plan::Plan;

use crate::storage::{Storage, padded_rows};
use crate::world::World;

impl Storage {
    pub fn lend(&mut self, loan: &mut Loan) {
        match loan.place {
            Place::Column(at) => {
                swap(&mut self.tables[at.table.index()][at.column.index()], loan.column)
            }
            Place::Free(half) => {
                let rows = loan.rows.iter().cloned().flatten();
                rows.for_each(|row| loan.column[row] = self.free[2 * row + half]);
            }
        }
    }
}

impl World {
    pub fn reclaim(&mut self, plan: &Plan, standing: &Standing, loans: &mut [Loan]) -> Result<()> {
        assert_eq!(standing.constants.len(), plan.constants, "a world has the plan's constants");
        self.forget_results();
        for loan in loans.iter_mut() {
            if let Place::Column(at) = loan.place {
                // Kernels rely on this for safety.
                let (table, room) = (at.table.index(), standing.room);
                loan.column.grow(padded_rows(room, table), standing.books.rows[table] as usize)?;
                self.storage.lend(loan);
            }
        }
        (self.tick, self.is_set_up) = (standing.tick, true);
        self.constants.copy_from_slice(standing.constants);
        self.books.follow(plan, standing.books);
        if self.room != *standing.room {
            self.grow(plan, standing.room)?;
        }
        for loan in loans {
            if let Place::Free(half) = loan.place {
                let rows = loan.rows.iter().cloned().flatten();
                rows.for_each(|row| self.storage.free[2 * row + half] = loan.column[row]);
            }
        }
        Ok(())
    }
}
