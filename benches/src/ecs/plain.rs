//! Plain Rust: a `Vec`, whose rows have no ids to keep.

use super::{Component, Herd};

impl<T: Component> Herd<T> for Vec<T> {
    const HAS_IDS: bool = false;

    fn with_rows<R>(&mut self, visit: impl FnOnce(&mut [T]) -> R) -> R {
        visit(self)
    }

    fn spawn(&mut self, newborn: &[T]) {
        self.extend_from_slice(newborn);
    }

    fn despawn(&mut self, rows: &[u32]) {
        for &row in rows.iter().rev() {
            self.swap_remove(row as usize);
        }
    }

    /// The newborn take the rows of the dead.
    fn turn_over(&mut self, dead: &[u32], newborn: &[T]) {
        for (&row, &heir) in dead.iter().zip(newborn) {
            self[row as usize] = heir;
        }
        let replaced = dead.len().min(newborn.len());
        self.despawn(&dead[replaced..]);
        self.spawn(&newborn[replaced..]);
    }

    /// Without ids, they would leave no trace.
    fn pass_through(&mut self, _: &[T]) {}
}
