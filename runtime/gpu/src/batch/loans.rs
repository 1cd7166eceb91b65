//! Moves some rows of a lone world between the host and the device.

use myriad_kernel::Result;
use myriad_world::executor::{Loan, Place, Standing};

use super::Batch;
use super::state::FREE_LIST;
use crate::storage::Array;

/// The first world's rows begin each array.
fn array(place: Place) -> Array {
    match place {
        Place::Column(at) => Array::column(at.table, at.column),
        Place::Free(half) => FREE_LIST[half],
    }
}

impl Batch {
    pub(super) fn download_rows(&mut self, loans: &mut [Loan]) -> Result<()> {
        let stretches =
            loans.iter().flat_map(|loan| loan.rows.iter().map(|rows| (loan.place, rows)));
        let pieces = stretches.flat_map(|(place, rows)| {
            self.heap.pieces(array(place), rows.start as u64..rows.end as u64)
        });
        let words = self.reader.read(&self.device, &mut self.traffic, pieces.collect())?;
        self.traffic.column_bytes_read += 4 * words.len() as u64;
        let mut rest = words.as_slice();
        for loan in loans {
            for rows in &loan.rows {
                let own = rest.split_off(..rows.len()).expect("all were read");
                loan.column[rows.clone()].copy_from_slice(own);
            }
        }
        Ok(())
    }

    pub(super) fn upload_rows(&mut self, standing: &Standing, loans: &[Loan]) -> Result<()> {
        for loan in loans {
            for rows in &loan.rows {
                self.write(array(loan.place), rows.start as u64, &loan.column[rows.clone()])?;
            }
        }
        self.write(Array::Constants, 0, standing.constants)?;
        let world = &mut self.worlds[0];
        // The host knows whether it has stopped, and leases it no tick if so.
        (world.tick, world.is_set_up, world.is_told_to_stop) = (standing.tick, true, false);
        self.set_books(0, standing.books);
        self.write_books(0..1)
    }
}
