//! What sets the worlds of one model apart.

use std::ops::Range;

use myriad_kernel::Result;

use crate::PerWorld;
use crate::model::Parameters;

/// The most worlds in one batch.
pub const MOST_WORLDS: usize = 1 << 24;

/// What sets one world apart from the others of its model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    /// Its seed.
    pub seed: u64,
    /// Its parameters.
    pub parameters: Parameters,
}

impl Start {
    /// Edits the parameters of many worlds. Neighbours that were alike go on sharing memory.
    pub fn edit_all(
        starts: &mut [Start],
        edit: impl Fn(&mut Parameters) -> Result<()>,
    ) -> Result<()> {
        starts.chunk_by_mut(|a, b| a.parameters == b.parameters).try_for_each(|alike| {
            let mut edited = alike[0].parameters.clone();
            edit(&mut edited)?;
            alike.iter_mut().for_each(|start| start.parameters = edited.clone());
            Ok(())
        })
    }
}

/// The [`Start`] of each world of a batch. Replicates with consecutive seeds take no memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Starts {
    /// Each world's seed, less its position.
    offsets: PerWorld<u64>,
    parameters: PerWorld<Parameters>,
}

impl Starts {
    /// How many worlds there are.
    pub fn len(&self) -> usize {
        self.offsets.worlds()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A world's seed.
    pub fn seed(&self, world: usize) -> u64 {
        self.offsets[world].wrapping_add(world as u64)
    }

    /// A world's parameters.
    pub fn parameters(&self, world: usize) -> &Parameters {
        &self.parameters[world]
    }

    /// Both together.
    pub fn get(&self, world: usize) -> Start {
        Start { seed: self.seed(world), parameters: self.parameters(world).clone() }
    }

    /// Each world's.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Start> {
        (0..self.len()).map(|world| self.get(world))
    }

    /// Each world's, as a list.
    pub fn to_vec(&self) -> Vec<Start> {
        self.iter().collect()
    }

    /// Whether the worlds differ in their seeds alone.
    pub fn are_replicates(&self) -> bool {
        self.parameters.held().len() == 1
    }

    pub(crate) fn part(&self, worlds: Range<usize>) -> Self {
        if worlds.len() == self.len() {
            return self.clone();
        }
        worlds.map(|world| self.get(world)).collect()
    }
}

impl FromIterator<Start> for Starts {
    fn from_iter<I: IntoIterator<Item = Start>>(starts: I) -> Self {
        let mut all = Self::default();
        for (world, start) in (0..).zip(starts) {
            all.offsets.push(&start.seed.wrapping_sub(world));
            all.parameters.push(&start.parameters);
        }
        all
    }
}
