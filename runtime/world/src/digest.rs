//! The digest of a world's state: BLAKE3 over logical blocks of rows, so storage cannot show in it.

use std::fmt;

use blake3::Hasher;
use rayon::prelude::*;

use crate::executor::State;
use crate::plan::Plan;

/// The rows in one block.
const BLOCK_ROWS: usize = 16_384;
const FORMAT: &[u8] = b"myriad state 1";

const _: () = assert!(cfg!(target_endian = "little"), "columns are hashed as they lie in memory");

/// 256 bits that stand for all that a world is. It prints as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(blake3::Hash);

impl Digest {
    /// The digest of a state. `docs/formats.md` gives the format.
    pub fn of(plan: &Plan, state: &State) -> Self {
        let mut root = Hasher::new();
        root.update(FORMAT);
        add_words(&mut root, &[state.tick, state.books.slots, state.books.free]);
        add_blocks(&mut root, state.free.len(), |rows, block| {
            add_words(block, state.free[rows].as_flattened())
        });
        for ((table, columns), rows) in plan.tables.iter().zip(&state.tables).zip(&state.books.rows)
        {
            if *rows == 0 || columns.is_empty() {
                continue;
            }
            add_text(&mut root, &table.name);
            add_words(&mut root, &[*rows, columns.len() as u32]);
            table.columns[..columns.len()].iter().for_each(|name| add_text(&mut root, name));
            add_blocks(&mut root, *rows as usize, |rows, block| {
                columns.iter().for_each(|column| add_words(block, &column[rows.clone()]))
            });
        }
        Self(root.finalize())
    }

    /// The digest that has these bytes.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes.into())
    }

    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }
}

fn add_words(hasher: &mut Hasher, words: &[u32]) {
    hasher.update(bytemuck::cast_slice(words));
}

fn add_text(hasher: &mut Hasher, text: &str) {
    add_words(hasher, &[text.len() as u32]);
    hasher.update(text.as_bytes());
}

fn add_blocks(
    root: &mut Hasher,
    rows: usize,
    fill: impl Fn(std::ops::Range<usize>, &mut Hasher) + Sync,
) {
    let hash = |block: usize| {
        let mut hasher = Hasher::new();
        fill(block * BLOCK_ROWS..rows.min((block + 1) * BLOCK_ROWS), &mut hasher);
        hasher.finalize()
    };
    for block in (0..rows.div_ceil(BLOCK_ROWS)).into_par_iter().map(hash).collect::<Vec<_>>() {
        root.update(block.as_bytes());
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
