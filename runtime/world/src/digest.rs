//! The digest of a world's state: BLAKE3 over logical blocks of rows, so storage cannot show in it.

use std::fmt;

use blake3::Hasher;
use rayon::prelude::*;

use crate::executor::State;
use crate::model::bookkeeping::UNHASHED;
use crate::model::schema::FLAG_PREFIX;
use crate::plan::Plan;

/// The rows in one block.
pub(crate) const BLOCK_ROWS: usize = 16_384;
const FORMAT: &[u8] = b"myriad state 1";

const _: () = assert!(cfg!(target_endian = "little"), "columns are hashed as they lie in memory");

/// 256 bits that stand for all that a world is. It prints as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(blake3::Hash);

/// The parts of a digest, in the order that `docs/formats.md` gives.
pub(crate) struct Digester(Hasher);

/// A table's part in a digest.
pub(crate) struct Hashed<'a> {
    pub name: &'a str,
    pub rows: usize,
    /// The name and the words of each column.
    pub columns: Vec<(&'a str, &'a [u32])>,
}

impl Hashed<'_> {
    /// Leaves out what says nothing of the model's own state, so that room for a change which no
    /// row has made cannot show. Given a label and its flags, `holders` says how many rows have
    /// it, and whether a newborn does.
    pub fn keep_what_counts(&mut self, holders: impl Fn(&str, &[u32]) -> (usize, bool)) {
        let mut absent = Vec::new();
        self.columns.retain(|(name, words)| {
            let Some(label) = name.strip_prefix(FLAG_PREFIX) else {
                return !name.starts_with(UNHASHED);
            };
            let (holders, at_birth) = holders(label, words);
            absent.extend((holders == 0 && !at_birth).then_some(label));
            holders != if at_birth { self.rows } else { 0 }
        });
        if !absent.is_empty() {
            self.columns.retain(|(name, _)| {
                name.split_once('.').is_none_or(|(label, _)| !absent.contains(&label))
            });
        }
    }

    pub fn blocks(&self) -> usize {
        self.rows.div_ceil(BLOCK_ROWS)
    }

    pub fn block(&self, block: usize) -> blake3::Hash {
        let (mut hasher, rows) =
            (Hasher::new(), block * BLOCK_ROWS..self.rows.min((block + 1) * BLOCK_ROWS));
        self.columns.iter().for_each(|(_, words)| add_words(&mut hasher, &words[rows.clone()]));
        hasher.finalize()
    }
}

/// The hash of one block of the free list.
pub(crate) fn of_free_ids(ids: &[[u32; 2]]) -> blake3::Hash {
    blake3::hash(bytemuck::cast_slice(ids))
}

impl Digester {
    pub fn new(tick: u32, slots: u32, free: u32, free_blocks: &[blake3::Hash]) -> Self {
        let mut root = Hasher::new();
        root.update(FORMAT);
        add_words(&mut root, &[tick, slots, free]);
        free_blocks.iter().for_each(|block| _ = root.update(block.as_bytes()));
        Self(root)
    }

    pub fn add(&mut self, table: &Hashed, blocks: &[blake3::Hash]) {
        if table.rows == 0 || table.columns.is_empty() {
            return;
        }
        add_text(&mut self.0, table.name);
        add_words(&mut self.0, &[table.rows as u32, table.columns.len() as u32]);
        table.columns.iter().for_each(|(name, _)| add_text(&mut self.0, name));
        blocks.iter().for_each(|block| _ = self.0.update(block.as_bytes()));
    }

    /// Adds a sparse component that some entities have, as the hash of all its values.
    pub fn add_sparse(&mut self, name: &str, values: blake3::Hash) {
        add_text(&mut self.0, name);
        add_words(&mut self.0, &[0]);
        self.0.update(values.as_bytes());
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finalize())
    }
}

impl Digest {
    /// The digest of a state. `docs/formats.md` gives the format.
    pub fn of(plan: &Plan, state: &State) -> Self {
        let free: Vec<_> = state.free.par_chunks(BLOCK_ROWS).map(of_free_ids).collect();
        let mut digester = Digester::new(state.tick, state.books.slots, state.books.free, &free);
        for ((table, columns), rows) in plan.tables.iter().zip(&state.tables).zip(&state.books.rows)
        {
            let columns =
                table.columns.iter().zip(columns).map(|(name, words)| (&**name, &**words));
            let mut hashed =
                Hashed { name: &table.name, rows: *rows as usize, columns: columns.collect() };
            hashed.keep_what_counts(|label, flags| {
                // Those of a file that is not yet checked can hold any words.
                (
                    flags.iter().filter(|flag| **flag != 0).count(),
                    table.born_with.iter().any(|own| own == label),
                )
            });
            let blocks: Vec<_> =
                (0..hashed.blocks()).into_par_iter().map(|block| hashed.block(block)).collect();
            digester.add(&hashed, &blocks);
        }
        digester.finish()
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
