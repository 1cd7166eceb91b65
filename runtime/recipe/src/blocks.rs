//! A list whose copies share what they have not changed, and its hashes with it. This is what
//! makes an edit cost what it touches, while the graph and the plan before it stay whole.

use std::ops::{Index, IndexMut};
use std::sync::{Arc, OnceLock};

use crate::{Digest, Encoder};

/// Part of the digest's format.
const BLOCK_LENGTH: usize = 64;

pub(crate) trait Item: Clone {
    /// What stands for it in its block's hash.
    fn digest(&self) -> Digest;
}

#[derive(Clone)]
pub(crate) struct Blocks<T>(Vec<Arc<Block<T>>>);

#[derive(Clone)]
struct Block<T> {
    items: Vec<T>,
    hash: OnceLock<Digest>,
}

impl<T: Item> Block<T> {
    fn hash(&self) -> Digest {
        *self.hash.get_or_init(|| {
            let mut encoder = Encoder(Vec::with_capacity(BLOCK_LENGTH * size_of::<Digest>()));
            for item in &self.items {
                encoder.digest(item.digest());
            }
            encoder.finish()
        })
    }
}

impl<T: Item> Blocks<T> {
    pub fn encode(&self, encoder: &mut Encoder) {
        for block in &self.0 {
            encoder.digest(block.hash());
        }
    }

    /// The positions at which two lists of one length have different digests, in order.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        (self.0.iter().zip(&other.0).enumerate())
            .filter(|(_, (own, other))| own.hash() != other.hash())
            .flat_map(|(at, (own, _))| (at * BLOCK_LENGTH..).take(own.items.len()))
            .filter(|&at| self[at].digest() != other[at].digest())
    }
}

impl<T> FromIterator<T> for Blocks<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut rest = items.into_iter().fuse();
        let next_block = || {
            let items: Vec<T> = rest.by_ref().take(BLOCK_LENGTH).collect();
            (!items.is_empty()).then(|| Arc::new(Block { items, hash: OnceLock::new() }))
        };
        Self(std::iter::from_fn(next_block).collect())
    }
}

impl<T> Index<usize> for Blocks<T> {
    type Output = T;

    fn index(&self, at: usize) -> &T {
        &self.0[at / BLOCK_LENGTH].items[at % BLOCK_LENGTH]
    }
}

impl<T: Clone> IndexMut<usize> for Blocks<T> {
    fn index_mut(&mut self, at: usize) -> &mut T {
        let block = Arc::make_mut(&mut self.0[at / BLOCK_LENGTH]);
        block.hash.take();
        &mut block.items[at % BLOCK_LENGTH]
    }
}
