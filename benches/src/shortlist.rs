//! A reusable list that is filled without branches, since births and deaths are unpredictable.

use std::mem;

#[derive(Default)]
pub struct Shortlist<T> {
    slots: Vec<T>,
    len: usize,
}

impl<T: Copy + Default> Shortlist<T> {
    pub fn extend_where(
        &mut self,
        candidates: impl ExactSizeIterator<Item = T>,
        keep: impl Iterator<Item = bool>,
    ) {
        let needed = self.len + candidates.len();
        if self.slots.len() < needed {
            self.slots.resize(needed, T::default());
        }
        let (slots, mut len) = (self.slots.as_mut_slice(), self.len);
        for (candidate, keep) in candidates.zip(keep) {
            slots[len] = candidate;
            len += usize::from(keep);
        }
        self.len = len;
    }

    pub fn as_slice(&self) -> &[T] {
        &self.slots[..self.len]
    }

    pub fn drain(&mut self) -> &[T] {
        &self.slots[..mem::take(&mut self.len)]
    }
}
