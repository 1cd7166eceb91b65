//! Copies rows to the host and back, as a device with memory of its own must.

use super::World;
use crate::executor::{Loan, Place, Standing};
use crate::plan::Plan;

impl World {
    pub(super) fn lend(&mut self, loan: &mut Loan) {
        for row in loan.rows.iter().cloned().flatten() {
            loan.column[row] = *self.word(loan.place, row);
        }
    }

    pub(super) fn reclaim(&mut self, plan: &Plan, standing: &Standing, loans: &[Loan]) {
        (self.tick, self.room, self.is_set_up) = (standing.tick, standing.room.clone(), true);
        self.constants = standing.constants.into();
        self.books.follow(plan, standing.books);
        self.free.resize(self.books.free as usize, [0; 2]);
        for (columns, rows) in self.tables.iter_mut().zip(&self.books.rows) {
            columns.iter_mut().for_each(|column| column.resize(*rows as usize, 0));
        }
        for loan in loans {
            for row in loan.rows.iter().cloned().flatten() {
                *self.word(loan.place, row) = loan.column[row];
            }
        }
    }

    fn word(&mut self, place: Place, row: usize) -> &mut u32 {
        match place {
            Place::Column(column) => &mut self.column(column)[row],
            Place::Free(half) => &mut self.free[row][half],
        }
    }
}
