//! A sorted copy of some entities, for a neighbour or link loop to read. Being a copy, it shows
//! them as they were before the system began.

use std::collections::BTreeSet;

use myriad_kernel::ir::{ColumnId, ColumnRef, Op, TableId, Value};
use myriad_kernel::{Emitter, Result, Scalar};

use super::{Planner, column_names, store_all};
use crate::model::schema::flag_name;
use crate::plan::{Resize, Size, Sort, SortSource, Step};

/// How to read what a loop's variable shows of an entity: its id, components and tags.
pub(super) struct Showing(Vec<(Scalar, Shown)>);

enum Shown {
    /// The same for every member.
    Constant(u32),
    Column(ColumnRef),
}

impl Showing {
    pub fn read(&self, emitter: &mut Emitter, row: Value) -> Vec<Value> {
        let read = |(scalar, shown): &(Scalar, Shown)| {
            let word = match *shown {
                Shown::Constant(word) => emitter.word(word),
                Shown::Column(source) => emitter.emit(Op::Gather { source, row }),
            };
            emitter.decode(*scalar, word)
        };
        self.0.iter().map(read).collect()
    }

    /// The columns of the copy that it reads.
    pub fn columns(&self) -> impl Iterator<Item = ColumnId> {
        self.0.iter().filter_map(|(_, shown)| {
            if let Shown::Column(source) = shown { Some(source.column) } else { None }
        })
    }
}

impl Planner<'_> {
    /// A column of the copy has the name of the members' columns that it is filled from.
    pub(super) fn showing(&mut self, sorted: TableId, members: &[TableId]) -> Showing {
        let (shown, schema) = (&self.model.shown, &self.model.schema);
        let mut words: Vec<(Scalar, Option<String>)> = column_names("id", Scalar::Entity, false)
            .map(|name| (Scalar::Entity, shown.id.then_some(name)))
            .collect();
        for component in &shown.components {
            for field in &schema.components[component].fields {
                words.extend(
                    column_names(
                        &format!("{component}.{}", field.path),
                        field.scalar,
                        self.model.manifest.metadata(component).presentation,
                    )
                    .map(|name| (field.scalar, Some(name))),
                );
            }
        }
        words.extend(shown.tags.iter().map(|tag| (Scalar::Bool, Some(flag_name(tag)))));
        let locate = |(scalar, name): (Scalar, Option<String>)| {
            let Some(name) = name else { return (scalar, Shown::Constant(0)) };
            let origins: BTreeSet<_> =
                members.iter().map(|table| self.origin(*table, &name).err()).collect();
            match origins.into_iter().collect::<Vec<_>>()[..] {
                [] => (scalar, Shown::Constant(0)),
                [Some(word)] => (scalar, Shown::Constant(word)),
                _ => (scalar, Shown::Column(self.shared_scratch(sorted, name))),
            }
        };
        Showing(words.into_iter().map(locate).collect())
    }

    /// The state column of this name, or else the word that stands for it in every row.
    pub(super) fn origin(&self, table: TableId, name: &str) -> Result<ColumnId, u32> {
        let (columns, schema) = (&self.plan.table(table).columns, self.model.schema.table(table));
        let found = columns[..schema.columns()].iter().position(|own| own == name);
        found
            .map(ColumnId::new)
            .ok_or_else(|| schema.labels.iter().any(|label| flag_name(label) == name).into())
    }

    /// The columns of a member that fill `columns` of the copy. A pass fills in the constant ones.
    pub(super) fn source_columns(
        &mut self,
        table: TableId,
        sorted: TableId,
        columns: &[ColumnId],
    ) -> Result<Vec<ColumnId>> {
        let mut constants = BTreeSet::new();
        let source = |column: &ColumnId| {
            self.origin(table, &self.plan.table(sorted).columns[column.index()]).unwrap_or_else(
                |word| {
                    let column = self.shared_scratch(table, format!("always {word}")).column;
                    constants.insert((column, word));
                    column
                },
            )
        };
        let sources = columns.iter().map(source).collect();
        self.engine_pass("filling in what a kind lacks", table, |_, emitter| {
            let stores: Vec<_> =
                constants.into_iter().map(|(column, word)| (column, emitter.word(word))).collect();
            store_all(emitter, stores)
        })?;
        Ok(sources)
    }

    /// Sizes the copy, and sorts the members into it.
    pub(super) fn sort(&mut self, sort: Sort) -> Result<()> {
        let size = Size::Rows(sort.sources.iter().map(|SortSource { table, .. }| *table).collect());
        self.push(Step::Resize(Resize { table: sort.target, size }))?;
        self.push(Step::Sort(sort))
    }
}
