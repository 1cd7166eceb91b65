//! Copies of what has changed. A checkpoint is a patch of everything, and the journal is a patch
//! for each time that the host changed a world between ticks.

use std::collections::BTreeMap;
use std::ops::Range;

use myriad_kernel::Result;

use super::{BlockId, Entry, Generation, Progress, Store, stretches};
use crate::ecs::Entity;
use crate::ecs::events::Channel;
use crate::ecs::registry::LabelId;

pub(crate) struct Patch {
    tick: u32,
    slots: u32,
    tables: Vec<TablePatch>,
    sparse: Vec<SparsePatch>,
    channels: BTreeMap<LabelId, Channel>,
    keys: Vec<(u32, String)>,
    progress: Progress,
}

struct TablePatch {
    table: usize,
    rows: usize,
    /// The rows that were added or moved.
    moved: Vec<Range<usize>>,
    blocks: BTreeMap<BlockId, BlockPatch>,
}

struct BlockPatch {
    rows: Vec<Range<usize>>,
    /// For each column, the words of those rows, end to end.
    columns: Vec<Vec<u32>>,
}

struct SparsePatch {
    label: LabelId,
    is_whole: bool,
    entries: Vec<(Entity, Option<Entry>)>,
}

impl Patch {
    pub fn bytes(&self) -> u64 {
        let blocks = self.tables.iter().flat_map(|table| table.blocks.values());
        let words = blocks
            .flat_map(|block| &block.columns)
            .map(Vec::len)
            .chain(self.channels.values().map(|channel| channel.words.len()));
        let entries = self.sparse.iter().map(|sparse| size_of_val(&sparse.entries[..]));
        (size_of::<Self>()
            + 4 * words.sum::<usize>()
            + entries.sum::<usize>()
            + size_of_val(&self.keys[..])) as u64
    }
}

impl Store {
    /// Whether the host has changed anything after a generation.
    pub fn is_changed_since(&mut self, since: Generation) -> bool {
        let is_changed = |table: &mut super::Table| {
            let (moved, mut blocks) = table.blocks();
            moved.latest > since || blocks.any(|(_, block)| block.written.latest > since)
        };
        self.keys.latest.max(self.progressed) > since
            || self.tables.iter_mut().any(is_changed)
            || self.sparse.values_mut().any(|set| set.get_mut().latest > since)
            || self.channels.values().any(|channel| channel.latest > since)
    }

    /// What the host has changed after a generation, or else everything, which must be on the host.
    pub fn patch(&mut self, since: Option<Generation>) -> Patch {
        let mut tables = Vec::new();
        for (at, table) in self.tables.iter_mut().enumerate() {
            let (rows, (marks, blocks)) = (table.rows, table.blocks());
            let is_moved = since.is_none_or(|since| marks.latest > since);
            let moved = stretches(if is_moved { rows } else { 0 }, |chunk| {
                since.is_none_or(|since| marks.chunks[chunk] > since)
            });
            let blocks = blocks.filter(|(id, _)| !matches!(id, BlockId::Scratch(_))).filter_map(
                |(id, block)| {
                    let rows = since.map_or_else(
                        || moved.clone(),
                        |since| block.changed_since(marks, rows, since),
                    );
                    let copy = |column: &[u32]| {
                        rows.iter().map(|rows| &column[rows.clone()]).collect::<Vec<_>>().concat()
                    };
                    let columns = block.columns.iter().map(|column| copy(column)).collect();
                    (!rows.is_empty()).then_some((id, BlockPatch { rows, columns }))
                },
            );
            let blocks: BTreeMap<_, _> = blocks.collect();
            if is_moved || !blocks.is_empty() {
                tables.push(TablePatch { table: at, rows, moved, blocks });
            }
        }
        let sparse = self.sparse.iter_mut().map(|(label, set)| {
            let set = set.get_mut();
            let is_whole = since.is_none() || set.is_all_touched;
            let ids: Vec<Entity> =
                if is_whole { set.entries.keys().copied().collect() } else { set.touched.clone() };
            SparsePatch {
                label: *label,
                is_whole,
                entries: ids.into_iter().map(|id| (id, set.entries.get(&id).cloned())).collect(),
            }
        });
        let keys = self.keys.used_since(since.unwrap_or(0));
        Patch {
            tick: self.tick,
            slots: self.slots,
            tables,
            sparse: sparse.collect(),
            channels: self.channels.clone(),
            keys,
            progress: self.progress,
        }
    }

    /// Everything must be on the host.
    pub fn apply(&mut self, patch: &Patch) -> Result<()> {
        let now = self.now;
        for own in &patch.tables {
            let table = &mut self.tables[own.table];
            table.reserve(own.rows.max(1))?;
            // A label that the table has made room for since was then as it is at birth.
            let at_birth: Vec<bool> = table.parts.iter().map(|part| part.first.is_some()).collect();
            for (id, block) in table.blocks().1 {
                let blank = u32::from(matches!(id, BlockId::Flags(part) if at_birth[part]));
                let saved = own.blocks.get(&id);
                for (at, column) in block.columns.iter_mut().enumerate() {
                    let Some((saved, mut words)) =
                        saved.and_then(|saved| Some((saved, saved.columns.get(at)?.as_slice())))
                    else {
                        own.moved.iter().for_each(|rows| column[rows.clone()].fill(blank));
                        continue;
                    };
                    for rows in &saved.rows {
                        column[rows.clone()].copy_from_slice(
                            words.split_off(..rows.len()).expect("each row was copied"),
                        );
                    }
                }
            }
            table.rows = own.rows;
            table.moved.touch_all(0..own.rows.max(1), now);
            table.parts.iter_mut().for_each(|part| part.holders = None);
            table.count_holders();
        }
        for SparsePatch { label, is_whole, entries } in &patch.sparse {
            let set = self.sparse.entry(*label).or_default().get_mut();
            if *is_whole {
                set.entries.clear();
            }
            for (id, entry) in entries {
                _ = match entry {
                    Some(entry) => set.entries.insert(*id, entry.clone()),
                    None => set.entries.remove(id),
                };
            }
            set.touch_all(now);
        }
        patch.keys.iter().for_each(|(tick, key)| self.keys.remember(*tick, key, now));
        self.set_progress(patch.progress);
        (self.tick, self.slots, self.channels) = (patch.tick, patch.slots, patch.channels.clone());
        (self.directory, self.family, self.has_orphans) = (Default::default(), None, true);
        Ok(())
    }
}

/// All the values of some labels, as they were before a system that may fail.
pub(crate) struct Prior {
    /// By table and part.
    hot: Vec<([usize; 2], Vec<Vec<u32>>)>,
    sparse: Vec<(LabelId, BTreeMap<Entity, Entry>)>,
}

impl Store {
    pub fn copy_of(&self, is_chosen: impl Fn(LabelId) -> bool) -> Prior {
        let parts = self.tables.iter().enumerate().flat_map(|(at, table)| {
            table.parts.iter().enumerate().map(move |(part, own)| ([at, part], table.rows, own))
        });
        let hot = parts.filter(|(.., part)| is_chosen(part.label)).map(|(at, rows, part)| {
            (
                at,
                part.values.borrow().columns.iter().map(|column| column[..rows].to_vec()).collect(),
            )
        });
        let sparse = self
            .sparse
            .iter()
            .filter(|(label, _)| is_chosen(**label))
            .map(|(label, set)| (*label, set.borrow().entries.clone()));
        Prior { hot: hot.collect(), sparse: sparse.collect() }
    }

    /// What has been written is marked as changed already.
    pub fn put_back(&self, prior: Prior) {
        for ([table, part], columns) in prior.hot {
            let mut values = self.tables[table].parts[part].values.borrow_mut();
            values
                .columns
                .iter_mut()
                .zip(columns)
                .for_each(|(column, words)| column[..words.len()].copy_from_slice(&words));
        }
        prior
            .sparse
            .into_iter()
            .for_each(|(label, entries)| self.sparse[&label].borrow_mut().entries = entries);
    }
}
