//! A world as a snapshot. What only the host has goes in the snapshot's sections.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use myriad_kernel::Result;
use serde::{Deserialize, Serialize};

use super::compile::without_own_place;
use super::events::Channel;
use super::store::{FREE, WORLD};
use super::{Entity, World};
use crate::compiled::Model;
use crate::executor::State;
use crate::plan::WORLD_TABLE;
use crate::snapshot::Snapshot;

pub(super) const SECTION: &str = "world";

/// The section, in postcard's format.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct HostState {
    pub sparse: BTreeMap<String, SavedSet>,
    pub events: BTreeMap<String, Channel>,
    pub keys: Vec<(u32, String)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSet {
    pub version: u32,
    /// Each entity with its two stamps and its value.
    pub entries: Vec<(Entity, [u32; 2], Vec<u8>)>,
}

impl World {
    /// The model with every kind, which a world without kernels does not otherwise need.
    pub(super) fn whole_model(&mut self) -> Result<Model> {
        let model = self.model()?;
        if self.blueprint.has_kernels() {
            Ok(model)
        } else {
            Model::for_world(self.files(true)?).map_err(without_own_place)
        }
    }

    /// All that it is now. It copies no column.
    pub fn snapshot(&mut self) -> Result<Snapshot<'_>> {
        self.refuse_within_tick("save")?;
        self.fetch(|_, _| true)?;
        self.fetch_ids()?;
        let section = postcard::to_allocvec(&self.host_state()?).expect("it is plain data");
        let sections = self.ledger_sections().chain([(SECTION.into(), section.into())]).collect();
        let (pool, start, migrations) =
            (self.pool.clone(), [self.start.clone()], self.migrated.clone());
        let (model, state) = self.state()?;
        let snapshot = pool.install(|| Snapshot::new(&model, state.tick, &start, vec![state]));
        Ok(Snapshot { migrations, sections, ..snapshot })
    }

    /// Its columns, with the model that describes them, as a projection or a table takes them.
    pub fn state(&mut self) -> Result<(Model, State<'_>)> {
        self.refuse_within_tick("read all of")?;
        let model = self.whole_model()?;
        self.fetch(|_, _| true)?;
        let (_, mut books) = model.constants().found(
            model.declarations(),
            self.start.seed,
            &self.start.parameters,
        )?;
        let (tick, free) = (self.store.tick, &self.store.tables[FREE]);
        (books.slots, books.free) = (self.store.slots, free.rows as u32);
        let free =
            (0..free.rows).map(|row| free.entity(row)).map(|id| [id.slot, id.generation]).collect();
        let places: Vec<Option<usize>> = model
            .plan(false)
            .tables
            .iter()
            .enumerate()
            .map(|(at, table)| self.table_like(at, &table.name))
            .collect();
        let by_name = self.store.tables.iter_mut().map(|table| {
            let (rows, blocks) = (table.rows, table.blocks().1.map(|(_, block)| &*block));
            (
                rows,
                BTreeMap::from_iter(
                    blocks.flat_map(|block| block.names.iter().zip(&block.columns)),
                ),
            )
        });
        let by_name: Vec<_> = by_name.collect();
        let tables = model.plan(false).tables.iter().zip(places).zip(&mut books.rows).map(
            |((table, place), rows)| {
                let own = place.map(|place| &by_name[place]);
                *rows = own.map_or(*rows, |(rows, _)| *rows as u32);
                // What a kernel would have made room for, a world without any has not.
                let column = |name| {
                    own.and_then(|(_, columns)| columns.get(name).copied()).map_or_else(
                        || vec![0; *rows as usize].into(),
                        |column| Cow::from(&column[..*rows as usize]),
                    )
                };
                table.columns[..table.state_columns].iter().map(column).collect()
            },
        );
        let tables = tables.collect();
        Ok((model, State { tick, books, tables, free }))
    }

    /// Writes its snapshot to a file: all of it, durably, or nothing.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let (pool, path) = (self.pool.clone(), path.as_ref());
        let snapshot = self.snapshot()?;
        pool.install(|| snapshot.save(path))
    }

    pub(super) fn table_like(&self, planned: usize, name: &str) -> Option<usize> {
        if planned == WORLD_TABLE.index() { Some(WORLD) } else { self.table_named(name) }
    }

    fn host_state(&self) -> Result<HostState> {
        let mut state = HostState { keys: self.store.keys.used_since(0), ..HostState::default() };
        for (label, set) in &self.store.sparse {
            let (definition, set) = (&self.registry[*label].definition, set.borrow());
            let entries = set.entries.iter().map(|(entity, entry)| {
                Ok((*entity, entry.stamps, definition.encode(&entry.value)?))
            });
            let saved = SavedSet {
                version: definition.metadata.version,
                entries: entries.collect::<Result<_>>()?,
            };
            state
                .sparse
                .extend((!saved.entries.is_empty()).then(|| (definition.name().into(), saved)));
        }
        state.events.extend(
            self.store
                .channels
                .iter()
                .map(|(label, channel)| (self.registry[*label].name().into(), channel.clone())),
        );
        Ok(state)
    }
}
