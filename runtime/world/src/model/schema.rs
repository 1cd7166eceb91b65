//! The tables of a model: which components each holds, and in which columns.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{ColumnId, TableId};
use myriad_kernel::{Code, Error, Field, Layout, Program, Result, Scalar};

use super::grid::Grid;
use super::manifest::{Manifest, Name, names};
use super::parameters::{Parameters, Quantity};

/// The most state columns in one table.
const MOST_COLUMNS: usize = 4096;

pub(crate) struct Schema {
    pub components: BTreeMap<String, Layout>,
    /// The world's table, then the grids by name, then the archetypes by their labels.
    pub tables: Vec<TableSchema>,
    /// In the manifest's order.
    pub grids: Vec<Grid>,
    /// In the manifest's order.
    pub kinds: Vec<Kind>,
}

pub(crate) struct Kind {
    pub table: TableId,
    pub count: Quantity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    World,
    /// The grid at this position in the manifest.
    Grid(usize),
    /// The kind at this position in the manifest.
    Kind(usize),
}

pub(crate) struct TableSchema {
    pub name: String,
    pub role: Role,
    /// What filters can name: its components, its tags and its own name.
    pub labels: BTreeSet<String>,
    /// The first column of each component.
    pub components: BTreeMap<String, ColumnId>,
    /// Its state, with `word` as the column.
    pub fields: Vec<Field>,
}

impl TableSchema {
    fn new(
        name: &str,
        role: Role,
        held: &[&Name],
        tags: &[Name],
        layouts: &BTreeMap<String, Layout>,
    ) -> Self {
        let mut table = Self {
            name: name.into(),
            role,
            labels: BTreeSet::new(),
            components: BTreeMap::new(),
            fields: Vec::new(),
        };
        if let Role::Kind(_) = role {
            table.add_field("id".into(), Scalar::Entity);
        }
        let held: BTreeSet<&String> = held.iter().map(|component| component.get_ref()).collect();
        for component in held {
            table.components.insert(component.clone(), ColumnId::new(table.columns()));
            for field in &layouts[component].fields {
                table.add_field(format!("{component}.{}", field.path), field.scalar);
            }
        }
        let own_name = (role != Role::World).then(|| name.to_owned());
        let tags = tags.iter().map(|tag| tag.get_ref().clone());
        table.labels = table.components.keys().cloned().chain(tags).chain(own_name).collect();
        table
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

    /// The table as a message names it.
    pub fn describe(&self) -> String {
        match self.role {
            Role::World => "the world".into(),
            Role::Grid(_) => format!("the cells of `{}`", self.name),
            Role::Kind(_) => format!("the kind `{}`", self.name),
        }
    }
}

impl Schema {
    pub fn new(manifest: &Manifest, program: &Program, parameters: &Parameters) -> Result<Self> {
        let mut components = BTreeMap::new();
        for name in manifest.held_components() {
            if !components.contains_key(name.get_ref()) {
                let (layout, _) = program
                    .layout(name.get_ref())
                    .ok_or_else(|| unknown_component(manifest, name, program.struct_names()))?;
                components.insert(name.get_ref().clone(), layout);
            }
        }
        let tables = tables(manifest, &components)?;
        let table_of = |role| {
            TableId::new(
                tables.iter().position(|table| table.role == role).expect("each has a table"),
            )
        };
        let kinds = manifest.kinds.values().enumerate().map(|(at, kind)| {
            let count = kind
                .count
                .as_ref()
                .map_or(Ok(Quantity::Number(0)), |count| parameters.quantity(manifest, count))?;
            Ok(Kind { table: table_of(Role::Kind(at)), count })
        });
        let kinds = kinds.collect::<Result<_>>()?;
        let grid_tables: Vec<TableId> =
            (0..manifest.grids.len()).map(|at| table_of(Role::Grid(at))).collect();
        let mut schema = Self { components, tables, grids: Vec::new(), kinds };
        for (at, table) in grid_tables.into_iter().enumerate() {
            schema.grids.push(Grid::new(manifest, &schema, parameters, at, table)?);
        }
        Ok(schema)
    }

    pub fn table(&self, table: TableId) -> &TableSchema {
        &self.tables[table.index()]
    }

    pub fn table_ids(&self) -> impl Iterator<Item = TableId> + use<> {
        (0..self.tables.len()).map(TableId::new)
    }

    /// Refuses a name in a filter that is no component, tag, kind or grid.
    pub fn check_label(&self, manifest: &Manifest, name: &Name) -> Result<()> {
        if self.tables.iter().any(|table| table.labels.contains(name.get_ref())) {
            return Ok(());
        }
        let known: BTreeSet<&str> =
            self.tables.iter().flat_map(|table| &table.labels).map(String::as_str).collect();
        let message = format!("`{name}` is not a kind, grid, tag or component of this model");
        Err(manifest.error(name, Code::UnknownComponent, message).suggest(name.get_ref(), known))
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

fn tables(manifest: &Manifest, layouts: &BTreeMap<String, Layout>) -> Result<Vec<TableSchema>> {
    let table = |name: &Name, role, held: &[Name], tags: &[Name]| {
        let words: usize = held.iter().map(|component| layouts[component.get_ref()].words()).sum();
        if words > MOST_COLUMNS {
            let message = format!(
                "the components of `{name}` hold {words} words, and the limit is {MOST_COLUMNS}"
            );
            return Err(manifest
                .error(name, Code::Limit, message)
                .help("keep bulk data in more rows, not wider ones"));
        }
        Ok(TableSchema::new(name.get_ref(), role, &held.iter().collect::<Vec<_>>(), tags, layouts))
    };
    let grids = manifest
        .grids
        .iter()
        .enumerate()
        .map(|(at, (name, grid))| table(name, Role::Grid(at), &grid.components, &[]));
    let mut grids = grids.collect::<Result<Vec<_>>>()?;
    grids.sort_by(|a, b| a.name.cmp(&b.name));
    let kinds = manifest
        .kinds
        .iter()
        .enumerate()
        .map(|(at, (name, kind))| table(name, Role::Kind(at), &kind.components, &kind.tags));
    let mut kinds = kinds.collect::<Result<Vec<_>>>()?;
    kinds.sort_by(|a, b| a.labels.cmp(&b.labels));
    let world = TableSchema::new(
        "world",
        Role::World,
        &manifest.resources.keys().collect::<Vec<_>>(),
        &[],
        layouts,
    );
    Ok([world].into_iter().chain(grids).chain(kinds).collect())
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

/// Refuses names that cannot be part of a function's name, and names that mean two things.
pub(crate) fn check_names(manifest: &Manifest) -> Result<()> {
    let mut meanings: BTreeMap<&str, &str> = BTreeMap::new();
    let tags = manifest.kinds.values().flat_map(|kind| &kind.tags);
    let on_kinds = manifest.kinds.values().flat_map(|kind| &kind.components);
    let on_grids = || manifest.grids.values().flat_map(|grid| &grid.components);
    let uses = (manifest.resources.keys().map(|name| (name, "a resource")))
        .chain(on_grids().chain(on_kinds).map(|name| (name, "a component")))
        .chain(manifest.grids.keys().map(|name| (name, "a grid")))
        .chain(manifest.kinds.keys().map(|name| (name, "a kind")))
        .chain(tags.map(|name| (name, "a tag")));
    for (name, meaning) in uses {
        check_identifier(manifest, name)?;
        if let Some(other) =
            meanings.insert(name.get_ref(), meaning).filter(|other| *other != meaning)
        {
            let message = format!("`{name}` is both {other} and {meaning}");
            return Err(manifest
                .error(name, Code::DuplicateName, message)
                .help("rename one of them"));
        }
    }
    for (name, claim) in &manifest.claims {
        check_identifier(manifest, name)?;
        if !manifest.grids.contains_key(&claim.on) {
            let error = manifest.error(
                &claim.on,
                Code::UnknownName,
                format!("there is no grid `{}`", claim.on),
            );
            return Err(error.suggest(claim.on.get_ref(), names(&manifest.grids)));
        }
    }
    refuse_repeats(
        manifest,
        on_grids(),
        "a component belongs to one grid, once, so that `C_at` has one meaning",
    )?;
    manifest.kinds.values().try_for_each(|kind| {
        refuse_repeats(manifest, &kind.components, "an entity has each component once")
    })
}

fn check_identifier(manifest: &Manifest, name: &Name) -> Result<()> {
    let text = name.get_ref();
    if text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c == '_' || c.is_alphanumeric())
    {
        return Ok(());
    }
    let error = manifest.error(name, Code::Manifest, format!("`{name}` cannot be a name in WGSL"));
    Err(error.help("start with a letter, and use only letters, digits and `_`"))
}

pub(crate) fn refuse_repeats<'a>(
    manifest: &Manifest,
    names: impl IntoIterator<Item = &'a Name>,
    help: &str,
) -> Result<()> {
    let mut seen = BTreeSet::new();
    match names.into_iter().find(|name| !seen.insert(name.get_ref())) {
        Some(name) => Err(manifest
            .error(name, Code::DuplicateName, format!("`{name}` is listed twice"))
            .help(help)),
        None => Ok(()),
    }
}
