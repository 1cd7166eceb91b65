//! The tables of a model: which components each holds, and in which columns.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{ColumnId, TableId};
use myriad_kernel::{Code, Error, Field, Layout, Program, Result, Scalar};

use super::builtins::{Builtin, Builtins};
use super::components::Rules;
use super::grid::Grid;
use super::manifest::{Manifest, Name};
use super::network::{self, Network};
use super::optional;
use super::parameters::{Parameters, Quantity};
use super::space::{self, Space};
use crate::plan::WORLD_TABLE;

/// The name of the flag that `stop` sets.
pub(crate) const STOPPED: &str = "stopped";
/// The most state columns in one table.
pub(crate) const MOST_COLUMNS: usize = 4096;
pub(crate) const FLAG_PREFIX: &str = "has ";

/// Grids, kinds, spaces and networks are in the manifest's order.
#[derive(Default)]
pub(crate) struct Schema {
    pub components: BTreeMap<String, Layout>,
    pub rules: BTreeMap<String, Rules>,
    /// The first values that Rust has given to resources.
    pub resources: BTreeMap<String, Vec<u32>>,
    /// The world's table, the grids by name, the kinds by their labels, the content by name, and
    /// then the runtime's own.
    pub tables: Vec<TableSchema>,
    pub grids: Vec<Grid>,
    pub kinds: Vec<Kind>,
    pub content: Vec<Kind>,
    pub spaces: Vec<Space>,
    pub networks: Vec<Network>,
    /// The world's flag that `stop` sets.
    pub stop: Option<ColumnId>,
}

pub(crate) struct Kind {
    pub table: TableId,
    pub count: Quantity,
    /// The first values of the components in which it differs from the defaults.
    pub values: BTreeMap<String, Vec<u32>>,
}

/// Numbers are positions in the manifest, or among the spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    World,
    Grid(usize),
    Kind(usize),
    /// A row for each interned value.
    Content(usize),
    /// Scratch that a plan sizes as it runs.
    Derived,
    /// A row for each slot: where its entity is.
    Directory,
    /// A row for each bucket of a space's cells.
    Buckets(usize),
    /// A row for each of so many counts of the histogram that is this metric.
    Bins(usize, u32),
    /// The rows of the time series that is this input.
    Series(usize),
}

pub(crate) struct TableSchema {
    pub name: String,
    pub role: Role,
    /// What filters can find here: its own name, and the components and tags that a row can have.
    pub labels: BTreeSet<String>,
    /// The first column of each component. The columns of one that a row lacks are zero.
    pub components: BTreeMap<String, ColumnId>,
    /// The labels that come and go: the flag of each, and whether a newborn has it.
    pub optional: BTreeMap<String, (ColumnId, bool)>,
    /// For each tracked label, the stamps of when a row gained it and when it last changed.
    pub stamps: BTreeMap<String, [ColumnId; 2]>,
    /// In a grid with NODATA outside, the flag of the cells that count as rows at all.
    pub is_inside: Option<ColumnId>,
    /// Its state, with `word` as the column.
    pub fields: Vec<Field>,
}

impl TableSchema {
    fn empty(name: String, role: Role) -> Self {
        let (labels, components, optional, stamps, fields) = Default::default();
        Self { name, role, labels, components, optional, stamps, is_inside: None, fields }
    }

    fn new<'a>(
        name: &str,
        role: Role,
        declared: impl Iterator<Item = &'a Name>,
        optional: &BTreeSet<String>,
        layouts: &BTreeMap<String, Layout>,
    ) -> Self {
        let mut table = Self::empty(name.into(), role);
        if let Role::Kind(_) = role {
            table.add_field("id".into(), Scalar::Entity);
        }
        let declared: BTreeSet<String> = declared.map(Name::to_string).collect();
        for layout in declared.union(optional).filter_map(|label| layouts.get(label)) {
            table.components.insert(layout.name.clone(), ColumnId::new(table.columns()));
            for field in &layout.fields {
                table.add_field(format!("{}.{}", layout.name, field.path), field.scalar);
            }
        }
        for label in optional {
            let flag = table.add_field(flag_name(label), Scalar::Bool);
            table.optional.insert(label.clone(), (flag, declared.contains(label)));
        }
        table.labels = declared
            .union(optional)
            .cloned()
            .chain((role != Role::World).then(|| name.into()))
            .filter(|_| !matches!(role, Role::Content(_)))
            .collect();
        table
    }

    /// The labels that a newborn has. Kinds sort by these.
    pub fn first_labels(&self) -> impl Iterator<Item = &String> {
        self.labels
            .iter()
            .filter(|label| self.optional.get(*label).is_none_or(|(_, at_birth)| *at_birth))
    }

    /// A state column, by name.
    pub fn column(&self, name: &str) -> ColumnId {
        let field = self.fields.iter().rfind(|field| field.path == name);
        ColumnId::new(field.expect("it was reserved").word)
    }

    pub fn add_field(&mut self, path: String, scalar: Scalar) -> ColumnId {
        let word = self.columns();
        self.fields.push(Field { path, scalar, word });
        ColumnId::new(word)
    }

    pub fn columns(&self) -> usize {
        self.fields.last().map_or(0, |last| last.word + last.scalar.words())
    }

    pub fn holds_entities(&self) -> bool {
        matches!(self.role, Role::Kind(_))
    }

    /// Whether every row has this label, always.
    pub fn always_has(&self, label: &str) -> bool {
        self.labels.contains(label) && !self.optional.contains_key(label)
    }

    /// The table as a message names it.
    pub fn describe(&self) -> String {
        match self.role {
            Role::Grid(_) => format!("the cells of `{}`", self.name),
            Role::Kind(_) => format!("the kind `{}`", self.name),
            Role::Content(_) => format!("the content `{}`", self.name),
            _ => "the world".into(),
        }
    }
}

/// The name of the column that says whether a row has an optional label.
pub(crate) fn flag_name(label: &str) -> String {
    format!("{FLAG_PREFIX}{label}")
}

impl Schema {
    pub fn new(
        manifest: &Manifest,
        program: &Program,
        parameters: &Parameters,
        builtins: &Builtins,
    ) -> Result<Self> {
        let mut schema = Self::default();
        let edited = builtins.values().filter_map(Builtin::edited_label);
        let hosted =
            manifest.hosting.iter().flat_map(|hosting| hosting.optional.values().flatten());
        let listed = manifest.kinds.values().flat_map(|kind| &kind.optional);
        for name in
            manifest.held_components().chain(listed).map(Name::get_ref).chain(edited).chain(hosted)
        {
            if !schema.components.contains_key(name) {
                schema
                    .components
                    .extend(program.layout(name).map(|(layout, _)| (name.clone(), layout)));
            }
        }
        schema.add_state_tables(manifest, &optional::by_kind(manifest, program, builtins))?;
        schema.add_rules(manifest)?;
        let count = |count: &Option<_>| {
            count
                .as_ref()
                .map_or(Ok(Quantity::Number(0.0)), |count| parameters.quantity(manifest, count))
        };
        for (at, kind) in manifest.kinds.values().enumerate() {
            let (table, values) = (schema.table_of(Role::Kind(at)), schema.prefab(manifest, kind)?);
            schema.kinds.push(Kind { table, count: count(&kind.count)?, values });
        }
        for (at, content) in manifest.content.values().enumerate() {
            let table = schema.table_of(Role::Content(at));
            schema.content.push(Kind {
                table,
                count: count(&content.count)?,
                values: BTreeMap::new(),
            });
        }
        for at in 0..manifest.grids.len() {
            schema.grids.push(Grid::new(
                manifest,
                &schema,
                parameters,
                at,
                schema.table_of(Role::Grid(at)),
            )?);
        }
        space::add_all(manifest, &mut schema, parameters)?;
        network::add_all(manifest, &mut schema)?;
        if builtins.values().any(Builtin::needs_directory) {
            schema.add_table("directory".into(), Role::Directory);
        }
        if builtins.values().any(|builtin| matches!(builtin, Builtin::Stop)) {
            schema.stop =
                Some(schema.tables[WORLD_TABLE.index()].add_field(STOPPED.into(), Scalar::Bool));
        }
        Ok(schema)
    }

    fn add_state_tables(
        &mut self,
        manifest: &Manifest,
        optional: &[BTreeSet<String>],
    ) -> Result<()> {
        let (layouts, none) = (&self.components, &BTreeSet::new());
        let grids = manifest.grids.iter().enumerate().map(|(at, (name, grid))| {
            (
                name,
                TableSchema::new(
                    name.get_ref(),
                    Role::Grid(at),
                    grid.components.iter(),
                    none,
                    layouts,
                ),
            )
        });
        let mut grids: Vec<_> = grids.collect();
        grids.sort_by_key(|(name, _)| *name);
        let kinds = manifest.kinds.iter().enumerate().map(|(at, (name, kind))| {
            (
                name,
                TableSchema::new(
                    name.get_ref(),
                    Role::Kind(at),
                    kind.components.iter().chain(&kind.tags),
                    &optional[at],
                    layouts,
                ),
            )
        });
        let mut kinds: Vec<_> = kinds.collect();
        kinds.sort_by(|a, b| a.1.first_labels().cmp(b.1.first_labels()));
        let content = manifest.content.keys().enumerate().map(|(at, name)| {
            (
                name,
                TableSchema::new(
                    name.get_ref(),
                    Role::Content(at),
                    [name].into_iter(),
                    none,
                    layouts,
                ),
            )
        });
        let mut content: Vec<_> = content.collect();
        content.sort_by_key(|(name, _)| *name);
        self.tables.push(TableSchema::new(
            "world",
            Role::World,
            manifest.resources.keys(),
            none,
            layouts,
        ));
        for (name, table) in grids.into_iter().chain(kinds).chain(content) {
            let words: usize =
                table.components.keys().map(|component| layouts[component].words()).sum();
            if words > MOST_COLUMNS {
                let message = format!(
                    "the components of `{name}` hold {words} words, and the limit is {MOST_COLUMNS}"
                );
                return Err(manifest
                    .error(name, Code::Limit, message)
                    .help("keep bulk data in more rows, not wider ones"));
            }
            self.tables.push(table);
        }
        Ok(())
    }

    /// Adds a table of the runtime's own, which has no state.
    pub fn add_table(&mut self, name: String, role: Role) -> TableId {
        self.tables.push(TableSchema::empty(name, role));
        TableId::new(self.tables.len() - 1)
    }

    pub fn table(&self, table: TableId) -> &TableSchema {
        &self.tables[table.index()]
    }

    pub fn table_of(&self, role: Role) -> TableId {
        TableId::new(
            self.tables.iter().position(|table| table.role == role).expect("it has a table"),
        )
    }

    pub fn table_ids(&self) -> impl Iterator<Item = TableId> + use<> {
        (0..self.tables.len()).map(TableId::new)
    }

    pub fn entity_tables(&self) -> impl Iterator<Item = TableId> {
        self.table_ids().filter(|table| self.table(*table).holds_entities())
    }

    /// The tables of the entities that can have a label.
    pub fn holders(&self, label: &str) -> impl Iterator<Item = TableId> {
        self.entity_tables().filter(move |table| self.table(*table).labels.contains(label))
    }

    /// Refuses a name in a filter that is no component, tag, kind or grid.
    pub fn check_label(&self, manifest: &Manifest, name: &Name) -> Result<()> {
        let known = || {
            self.tables
                .iter()
                .flat_map(|table| &table.labels)
                .chain(manifest.tags.iter().map(Name::get_ref))
        };
        if known().any(|label| label == name.get_ref()) {
            return Ok(());
        }
        let message = format!("`{name}` is not a kind, grid, tag or component of this model");
        Err(manifest
            .error(name, Code::UnknownComponent, message)
            .suggest(name.get_ref(), known().map(String::as_str).collect::<BTreeSet<_>>()))
    }

    /// The component and the scalars that a path such as `Position.cell` names.
    pub fn member(&self, manifest: &Manifest, path: &Name) -> Result<(&Layout, Vec<Field>)> {
        let (component, member) = path.get_ref().split_once('.').unwrap_or((path.get_ref(), ""));
        let Some(layout) = self.components.get(component) else {
            let error = manifest.error(
                path,
                Code::UnknownComponent,
                format!("nothing in this model has a component `{component}`"),
            );
            return Err(error.suggest(component, self.components.keys().map(String::as_str)));
        };
        let fields = if member.is_empty() {
            layout.fields.clone()
        } else {
            layout.member(member).cloned().collect()
        };
        if fields.is_empty() {
            let known: Vec<String> = layout
                .fields
                .iter()
                .take(32)
                .map(|field| format!("{component}.{}", field.path))
                .collect();
            let error = manifest.error(path, Code::UnknownName, format!("`{path}` is not a field"));
            return Err(error.suggest(path.get_ref(), known.iter().map(String::as_str)));
        }
        Ok((layout, fields))
    }
}

pub(crate) fn unknown_component<'a>(
    manifest: &Manifest,
    name: &Name,
    known: impl Iterator<Item = &'a str>,
) -> Error {
    let error = manifest.error(
        name,
        Code::UnknownComponent,
        format!("the WGSL declares no struct `{name}`"),
    );
    match myriad_kernel::closest_name(name.get_ref(), known) {
        Some(closest) => error.help(format!("did you mean `{closest}`?")),
        None => error
            .help(format!("declare `struct {name}`, or list it under `tags` if it has no fields")),
    }
}
