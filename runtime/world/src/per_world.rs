//! A value for each world of a batch. Most worlds of a vast batch are alike, and then cost nothing.

use std::ops::{Index, IndexMut};

/// It holds one value while all are equal, and otherwise one for each world.
#[derive(Clone, Debug)]
pub struct PerWorld<T> {
    values: Vec<T>,
    worlds: usize,
}

impl<T> Default for PerWorld<T> {
    fn default() -> Self {
        Self { values: Vec::new(), worlds: 0 }
    }
}

impl<T> PerWorld<T> {
    /// From a value for each of so many worlds, or one for them all.
    pub fn new(values: Vec<T>, worlds: usize) -> Self {
        assert!(values.len() == 1 || values.len() == worlds);
        Self { values, worlds }
    }

    /// How many worlds there are.
    pub fn worlds(&self) -> usize {
        self.worlds
    }

    /// The one value, or else each world's.
    pub fn held(&self) -> &[T] {
        &self.values
    }

    /// As [`PerWorld::held`].
    pub fn into_held(self) -> Vec<T> {
        self.values
    }

    /// Each world's value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        (0..self.worlds).map(|world| &self[world])
    }

    /// What follows from each value.
    pub fn map<U>(&self, change: impl FnMut(&T) -> U) -> PerWorld<U> {
        PerWorld { values: self.values.iter().map(change).collect(), worlds: self.worlds }
    }
}

impl<T: Clone> PerWorld<T> {
    fn spread(&mut self) {
        if self.values.len() < self.worlds {
            self.values.resize(self.worlds, self.values[0].clone());
        }
    }
}

impl<T: Clone + PartialEq> PerWorld<T> {
    /// Adds a world.
    pub fn push(&mut self, value: &T) {
        self.push_alike(value, 1);
    }

    fn push_alike(&mut self, value: &T, worlds: usize) {
        match &self.values[..] {
            [] => self.values.push(value.clone()),
            [only] if only == value => {}
            _ => {
                self.spread();
                self.values.extend(std::iter::repeat_n(value, worlds).cloned());
            }
        }
        self.worlds += worlds;
    }

    /// Adds the worlds of another.
    pub fn append(&mut self, mut other: Self) {
        match &other.values[..] {
            _ if other.worlds == 0 => return,
            [only] => return self.push_alike(only, other.worlds),
            _ => {}
        }
        self.spread();
        self.values.append(&mut other.values);
        self.worlds += other.worlds;
    }
}

impl<T: Clone + PartialEq> FromIterator<T> for PerWorld<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut all = Self::default();
        values.into_iter().for_each(|value| all.push(&value));
        all
    }
}

impl<T: PartialEq> PartialEq for PerWorld<T> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<T> Index<usize> for PerWorld<T> {
    type Output = T;

    fn index(&self, world: usize) -> &T {
        assert!(world < self.worlds, "there is no world {world} among {}", self.worlds);
        &self.values[world.min(self.values.len() - 1)]
    }
}

impl<T: Clone> IndexMut<usize> for PerWorld<T> {
    fn index_mut(&mut self, world: usize) -> &mut T {
        self.spread();
        &mut self.values[world]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_as_a_list_and_holds_equal_values_once() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (mut plain, mut compact) = (Vec::new(), PerWorld::default());
            for _ in 0..dice.usize(..4) {
                let part = Vec::from_iter((0..dice.usize(..4)).map(|_| dice.u8(..5) / 4));
                compact.append(part.iter().copied().collect());
                plain.extend(part);
            }
            assert!(compact.iter().eq(&plain));
            assert_eq!(compact.held().len() <= 1, plain.windows(2).all(|pair| pair[0] == pair[1]));
            if let Some(last) = plain.len().checked_sub(1) {
                (plain[last], compact[last]) = (7, 7);
                assert!(compact.iter().eq(&plain));
            }
        }
    }
}
