//! A world's digest. It hashes again only the blocks of rows that have changed.

use std::collections::BTreeMap;

use blake3::Hash;
use myriad_kernel::Result;
use rayon::prelude::*;

use super::World;
use super::registry::{LabelId, Registry};
use super::store::{Block, CHUNK_ROWS, FREE, Generation, Progress, Role, Table};
use crate::digest::{BLOCK_ROWS, Digest, Digester, Hashed, of_free_ids};
use crate::plan::WORLD_TABLE;

/// The hashes of the last digest.
#[derive(Default)]
pub(super) struct Hashes {
    /// What has changed after this is not in them.
    taken: Generation,
    /// For each table, its columns that counted, and each of its blocks.
    tables: BTreeMap<usize, (Vec<String>, Vec<Hash>)>,
    sparse: BTreeMap<LabelId, Hash>,
}

impl World {
    /// 256 bits that stand for all its canonical state. A [`crate::Authority`] in the same state
    /// has the same.
    pub fn digest(&mut self) -> Result<Digest> {
        self.fetch(|_, _| true)?;
        if self.store.has_orphans {
            self.fetch_ids()?;
        }
        let Self { store, registry, hashes, pool, model, ledger, .. } = self;
        let extras =
            model.as_ref().map_or(&[][..], |model| &model.plan(false).table(WORLD_TABLE).columns);
        let since = std::mem::replace(&mut hashes.taken, store.seal());
        let mut refresh = |at: usize,
                           table: &Table,
                           blocks: &[&Block],
                           hashed: &Hashed,
                           hash: &(dyn Fn(usize) -> Hash + Sync)| {
            let (names, own) = hashes.tables.entry(at).or_default();
            if !names.iter().eq(hashed.columns.iter().map(|(name, _)| name))
                || blocks.iter().any(|block| block.run_on > since)
            {
                (*names, *own) =
                    (hashed.columns.iter().map(|(name, _)| (*name).into()).collect(), Vec::new());
            }
            let marks: Vec<_> = blocks
                .iter()
                .map(|block| &block.written)
                .chain([&table.moved])
                .filter(|marks| marks.latest > since)
                .collect();
            let is_changed = |block: usize| {
                marks.iter().any(|marks| {
                    marks
                        .chunks
                        .iter()
                        .skip(block * (BLOCK_ROWS / CHUNK_ROWS))
                        .take(BLOCK_ROWS / CHUNK_ROWS)
                        .any(|at| *at > since)
                })
            };
            let due: Vec<usize> = (0..hashed.blocks())
                .filter(|block| *block >= own.len() || is_changed(*block))
                .collect();
            let fresh: Vec<Hash> = if due.len() > 1 {
                pool.install(|| due.par_iter().map(|block| hash(*block)).collect())
            } else {
                due.iter().map(|block| hash(*block)).collect()
            };
            own.resize(hashed.blocks(), [0; 32].into());
            due.into_iter().zip(fresh).for_each(|(block, hash)| own[block] = hash);
            own.clone()
        };
        let free = &store.tables[FREE];
        let of_free = |block: usize| {
            let ids = (block * BLOCK_ROWS..free.rows.min((block + 1) * BLOCK_ROWS))
                .map(|row| free.entity(row));
            of_free_ids(&Vec::from_iter(ids.map(|id| [id.slot, id.generation])))
        };
        let blocks = refresh(
            FREE,
            free,
            &[&free.ids],
            &Hashed { name: "", rows: free.rows, columns: Vec::new() },
            &of_free,
        );
        let mut digester = Digester::new(store.tick, store.slots, free.rows as u32, &blocks);
        for (at, table) in store.order.iter().map(|at| (*at, &store.tables[*at])) {
            table.with_blocks_in_order(registry, extras, |blocks| {
                let columns =
                    blocks.iter().flat_map(|block| block.names.iter().zip(&block.columns));
                let mut hashed = Hashed {
                    name: &table.name,
                    rows: table.rows,
                    columns: columns.map(|(name, words)| (&**name, &words[..table.rows])).collect(),
                };
                hashed.keep_what_counts(|name, _| {
                    let part = registry
                        .named(name)
                        .and_then(|label| table.part(label))
                        .expect("a flag is a part's");
                    (part.holders.expect("they have been counted"), part.first.is_some())
                });
                let is_hashed = |block: &&&Block| {
                    block.names.iter().any(|name| hashed.columns.iter().any(|(own, _)| own == name))
                };
                let blocks: Vec<&Block> = blocks.iter().filter(is_hashed).copied().collect();
                digester.add(
                    &hashed,
                    &refresh(at, table, &blocks, &hashed, &|block| hashed.block(block)),
                );
            });
        }
        for (id, label) in
            registry.iter().filter(|(_, label)| !label.definition.metadata.presentation)
        {
            let Some(set) = store
                .sparse
                .get_mut(&id)
                .map(|set| &*set.get_mut())
                .filter(|set| !set.entries.is_empty())
            else {
                continue;
            };
            if set.latest > since || !hashes.sparse.contains_key(&id) {
                hashes.sparse.remove(&id);
                let mut hasher = blake3::Hasher::new();
                for (entity, entry) in &set.entries {
                    let bytes = label.definition.encode(&entry.value)?;
                    hasher
                        .update(bytemuck::cast_slice(&[
                            entity.slot,
                            entity.generation,
                            bytes.len() as u32,
                        ]))
                        .update(&bytes);
                }
                hashes.sparse.insert(id, hasher.finalize());
            }
            digester.add_sparse(label.name(), hashes.sparse[&id]);
        }
        if let Some(ledger) = ledger {
            // In a replay the ledger itself is ahead.
            let Progress { committed, admitted } = store.progress;
            let last = ledger.log()[..committed as usize].last();
            let head = last.map_or(ledger.origin(), |entry| entry.receipt.head());
            digester.add_sparse(
                "(ledger)",
                blake3::hash(&[&head.0[..], &admitted.to_le_bytes()].concat()),
            );
        }
        Ok(digester.finish())
    }
}

impl Table {
    /// Its blocks of state, in the order of a plan's columns. `extras` gives that of the world's.
    fn with_blocks_in_order(
        &self,
        registry: &Registry,
        extras: &[String],
        visit: impl FnOnce(&[&Block]),
    ) {
        let mut parts = Vec::from_iter(&self.parts);
        parts.sort_by_key(|part| registry[part.label].name());
        let values: Vec<_> = parts.iter().map(|part| part.values.borrow()).collect();
        let mut own = Vec::from_iter(&self.extras);
        own.sort_by_key(|block| {
            extras
                .iter()
                .position(|name| *name == block.names[0])
                .filter(|_| self.role == Role::World)
        });
        let flags = parts.iter().filter_map(|part| part.flags.as_ref());
        visit(&Vec::from_iter(
            [&self.ids]
                .into_iter()
                .chain(values.iter().map(|block| &**block))
                .chain(flags)
                .chain(own),
        ));
    }
}
