//! Finds the scalars of a model's tables by name.

use myriad_kernel::ir::{ColumnId, ColumnRef, TableId};
use myriad_kernel::{Code, Error, Field, Result};

use super::Model;

impl Model {
    /// A kind, a grid, a sort of content or the `world`.
    pub fn table(&self, name: &str) -> Result<TableId> {
        let names = || self.plan(false).tables.iter().map(|table| table.name.as_str());
        names().position(|own| own == name).map(TableId::new).ok_or_else(|| {
            Error::new(Code::UnknownName, format!("there is no kind or grid `{name}`"))
                .suggest(name, names())
        })
    }

    /// One scalar of a table, such as `Position.cell.x`, with its first column.
    pub fn field(&self, table: &str, path: &str) -> Result<(&Field, ColumnRef)> {
        let id = self.table(table)?;
        let field = self.fields(id).iter().find(|field| field.path == path).ok_or_else(|| {
            let error = Error::new(Code::UnknownName, format!("`{table}` has no scalar `{path}`"));
            error.suggest(path, self.fields(id).iter().map(|field| field.path.as_str()))
        })?;
        Ok((field, ColumnRef { table: id, column: ColumnId::new(field.word) }))
    }

    /// The columns of the slot and the generation of each entity's id. A grid has none.
    pub fn id_columns(&self, table: TableId) -> Option<[ColumnRef; 2]> {
        let id = self.fields(table).iter().find(|field| field.path == "id")?;
        Some([0, 1].map(|part| ColumnRef { table, column: ColumnId::new(id.word + part) }))
    }

    /// The first and last word of a scalar in each row, from what `read` gives for its columns.
    pub fn pairs(
        &self,
        table: &str,
        path: &str,
        mut read: impl FnMut(ColumnRef) -> Result<Vec<u32>>,
    ) -> Result<Vec<[u32; 2]>> {
        let (field, at) = self.field(table, path)?;
        let next = ColumnRef { column: ColumnId::new(field.word + 1), ..at };
        let (first, second) =
            (read(at)?, (field.scalar.words() == 2).then(|| read(next)).transpose()?);
        Ok(first
            .iter()
            .zip(second.as_ref().unwrap_or(&first))
            .map(|(first, last)| [*first, *last])
            .collect())
    }

    /// As [`Model::pairs`], as numbers.
    pub fn numbers(
        &self,
        table: &str,
        path: &str,
        read: impl FnMut(ColumnRef) -> Result<Vec<u32>>,
    ) -> Result<Vec<f64>> {
        let (scalar, pairs) = (self.field(table, path)?.0.scalar, self.pairs(table, path, read)?);
        pairs.iter().map(|words| scalar.number(words)).collect::<Option<_>>().ok_or_else(|| {
            Error::new(Code::Type, format!("`{path}` is an `Entity`, not a number"))
                .help("read ids with `ids`")
        })
    }
}
