//! All that a run is at one tick, as a plain value and as a file.

mod carry;
mod diff;
mod disk;
mod file;
mod frames;
mod header;
mod memory;
mod migrate;
mod migration;
mod packing;
mod reload;
mod restore;
mod states;
mod validity;

use std::borrow::Cow;
use std::collections::BTreeMap;

use myriad_kernel::ir::{Profile, TableId};
use myriad_kernel::{Code, Error, Field, Layout, Result, Scalar, SourceFile};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::compiled::Model;
use crate::executor::{Books, State};
use crate::model::ModelFiles;
use crate::model::schema::STOPPED;
use crate::plan::{Plan, WORLD_TABLE};
use crate::{Digest, Start};
pub use diff::Divergence;
pub use file::Sink;
pub use migration::{Migration, Record};
pub(crate) use reload::reload;
pub use reload::take_edits;
pub(crate) use restore::refit;
pub use states::PackedStates;

/// Worlds of one model between two ticks, with the model's text. It needs nothing else to go on,
/// and is the same whichever executor made it.
#[derive(Clone, Debug)]
pub struct Snapshot<'a> {
    /// The model's text.
    pub files: ModelFiles,
    /// Whose arithmetic the model used.
    pub profile: Profile,
    /// The schema of each component and resource, by name.
    pub components: BTreeMap<String, SavedComponent>,
    /// The tables that hold state. The first is the world's own.
    pub tables: Vec<SavedTable>,
    /// How many ticks have run.
    pub tick: u32,
    /// One world or more.
    pub worlds: Vec<SavedWorld<'a>>,
    /// The migrations that these worlds have been through, from the first.
    pub migrations: Vec<Migrated>,
    /// What hosts keep beside the worlds, by name. The checksums cover it, and the digests do not.
    pub sections: BTreeMap<String, Cow<'a, [u8]>>,
}

/// The schema of a component, as it was when it was saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedComponent {
    /// Its version.
    pub version: u32,
    /// Its fields.
    pub layout: Layout,
}

/// A kind, a grid or another table of state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedTable {
    /// Its name and its fields. A field's `word` is its first column.
    pub layout: Layout,
    /// Whether its rows are entities.
    pub holds_entities: bool,
}

/// One world of a snapshot.
#[derive(Clone, Debug)]
pub struct SavedWorld<'a> {
    /// The seed and the parameters with which it goes on.
    pub start: Start,
    /// Its tables are those of [`Snapshot::tables`]. If it has stopped, its tick is its last.
    pub state: State<'a>,
    /// The digest of its state.
    pub digest: Digest,
}

/// A migration that has been applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Migrated {
    /// The component.
    pub component: String,
    /// Its version before. 0 means that it was absent.
    pub from: u32,
    /// Its version afterwards.
    pub to: u32,
    /// How many ticks had run.
    pub tick: u32,
}

impl<'a> Snapshot<'a> {
    /// A snapshot of states as an executor reads them. It copies no column.
    pub fn new(model: &Model, tick: u32, starts: &[Start], states: Vec<State<'a>>) -> Self {
        Self::digested(model, tick, starts, states, |state| Digest::of(model.plan(false), state))
    }

    /// As [`Snapshot::new`], with no true digests.
    pub(crate) fn undigested(
        model: &Model,
        tick: u32,
        starts: &[Start],
        states: &'a [State],
    ) -> Self {
        let states = states.iter().map(State::borrowed).collect();
        Self::digested(model, tick, starts, states, |_| Digest::from_bytes([0; 32]))
    }

    fn digested(
        model: &Model,
        tick: u32,
        starts: &[Start],
        states: Vec<State<'a>>,
        digest: impl Fn(&State) -> Digest + Sync,
    ) -> Self {
        let plan = model.plan(false);
        let world = |(start, state): (&Start, State<'a>)| SavedWorld {
            start: start.clone(),
            digest: digest(&state),
            state: as_saved(plan, state),
        };
        Self {
            files: model.files().clone(),
            profile: model.profile(),
            components: components_of(model),
            tables: tables_of(model),
            tick,
            worlds: starts.par_iter().zip(states).map(world).collect(),
            migrations: Vec::new(),
            sections: BTreeMap::new(),
        }
    }

    /// Compiles the model that it holds.
    pub fn model(&self) -> Result<Model> {
        self.compiled(Model::from_files)
    }

    /// Whether its tables and components are those of a model.
    pub fn fits(&self, model: &Model) -> bool {
        self.tables == tables_of(model) && self.components == components_of(model)
    }

    fn compiled(&self, compile: fn(ModelFiles) -> Result<Model>) -> Result<Model> {
        let model = compile(self.files.clone())?;
        if model.profile() == self.profile { Ok(model) } else { model.with_profile(self.profile) }
    }

    /// One of its worlds alone, without sections. It copies no column.
    pub fn of_world(&self, world: usize) -> Snapshot<'_> {
        let SavedWorld { start, state, digest } = &self.worlds[world];
        let worlds =
            vec![SavedWorld { start: start.clone(), state: state.borrowed(), digest: *digest }];
        Snapshot { tick: state.tick, worlds, ..self.outline() }
    }

    /// All but its worlds and sections.
    pub fn outline(&self) -> Snapshot<'static> {
        Snapshot {
            files: self.files.clone(),
            profile: self.profile,
            components: self.components.clone(),
            tables: self.tables.clone(),
            tick: self.tick,
            worlds: Vec::new(),
            migrations: self.migrations.clone(),
            sections: BTreeMap::new(),
        }
    }

    /// The seed and parameters of each world.
    pub fn starts(&self) -> Vec<Start> {
        self.worlds.iter().map(|world| world.start.clone()).collect()
    }

    /// How many ticks a world ran, if it has called `stop`.
    pub fn stopped_after(&self, world: usize) -> Option<u32> {
        let (state, table) = (&self.worlds.get(world)?.state, WORLD_TABLE.index());
        let flag = self.tables.get(table)?.field(STOPPED)?;
        (*state.tables.get(table)?.get(flag.word)?.first()? != 0).then_some(state.tick)
    }

    fn manifests(&self) -> impl Iterator<Item = &SourceFile> {
        [&self.files.manifest].into_iter().chain(&self.files.parts)
    }

    /// The position here of a table that is at `at` elsewhere. A grid may be named `world` too.
    fn table_like(&self, at: usize, table: &SavedTable) -> Option<usize> {
        self.tables.iter().enumerate().position(|(own_at, own)| {
            (own_at == 0, &own.layout.name, own.holds_entities)
                == (at == 0, &table.layout.name, table.holds_entities)
        })
    }

    fn borrowed_sections(&self) -> BTreeMap<String, Cow<'_, [u8]>> {
        self.sections.iter().map(|(name, bytes)| (name.clone(), Cow::from(&**bytes))).collect()
    }

    /// The same snapshot, borrowing nothing.
    pub fn into_owned(self) -> Snapshot<'static> {
        let Self { files, profile, components, tables, tick, worlds, migrations, sections } = self;
        let own = |SavedWorld { start, state, digest }| SavedWorld {
            start,
            state: state.into_owned(),
            digest,
        };
        let worlds = worlds.into_par_iter().map(own).collect();
        let sections =
            sections.into_iter().map(|(name, bytes)| (name, bytes.into_owned().into())).collect();
        Snapshot { files, profile, components, tables, tick, worlds, migrations, sections }
    }
}

impl SavedTable {
    /// The field with this path, such as `Energy.value`.
    pub fn field(&self, path: &str) -> Option<&Field> {
        self.layout.fields.iter().find(|field| field.path == path)
    }
}

impl State<'_> {
    /// The same state, borrowing all its columns.
    pub fn borrowed(&self) -> State<'_> {
        let tables =
            self.tables.iter().map(|table| table.iter().map(|c| Cow::from(&**c)).collect());
        State {
            tick: self.tick,
            books: Books::clone(&self.books),
            tables: tables.collect(),
            free: Cow::from(&*self.free),
        }
    }
}

/// The tables of a plan that a snapshot holds. The others are rebuilt.
fn saved_tables(plan: &Plan) -> impl Iterator<Item = TableId> {
    let is_saved = |table: &TableId| *table == WORLD_TABLE || plan.table(*table).state_columns > 0;
    (0..plan.tables.len()).map(TableId::new).filter(is_saved)
}

fn as_saved<'a>(plan: &Plan, mut state: State<'a>) -> State<'a> {
    let mut kept = 0;
    for table in saved_tables(plan) {
        state.tables.swap(kept, table.index());
        state.books.rows.swap(kept, table.index());
        kept += 1;
    }
    state.tables.truncate(kept);
    state.books.rows.truncate(kept);
    state
}

fn tables_of(model: &Model) -> Vec<SavedTable> {
    let plan = model.plan(false);
    let saved = |id: TableId| {
        let table = plan.table(id);
        let mut layout = Layout { name: table.name.clone(), fields: model.fields(id).to_vec() };
        // State that the runtime adds after the model's own is plain words.
        let added = (layout.words()..table.state_columns).map(|word| Field {
            path: table.columns[word].clone(),
            scalar: Scalar::U32,
            word,
        });
        layout.fields.extend(added);
        SavedTable { layout, holds_entities: table.holds_entities }
    };
    saved_tables(plan).map(saved).collect()
}

fn components_of(model: &Model) -> BTreeMap<String, SavedComponent> {
    let saved = |(name, layout): (&String, &Layout)| {
        let version = model.component_version(name);
        (name.clone(), SavedComponent { version, layout: layout.clone() })
    };
    model.declarations().schema.components.iter().map(saved).collect()
}

/// The error for bytes that no save wrote.
fn damaged(why: impl Into<String>) -> Error {
    Error::new(Code::Snapshot, why)
        .prefixed("it is damaged: ")
        .help("copy it again from where it was written, or use an earlier save")
}

/// The error for a well-formed snapshot that no run could have left.
fn impossible(why: impl Into<String>) -> Error {
    Error::new(Code::Snapshot, why)
        .prefixed("the snapshot is not valid: ")
        .help("it was changed after the run that it came from; use the original")
}
