//! Reads the committed state.

use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Error, Result, Scalar};
use rayon::prelude::*;

use super::{Authority, Start};
use crate::digest::Digest;
use crate::executor::State;
use crate::snapshot::Snapshot;

impl Authority {
    /// The digest of every world.
    pub fn digests(&mut self) -> Result<Vec<Digest>> {
        let (worlds, batch) = (self.books.len(), self.batch()?);
        let mut digests = Vec::new();
        while digests.len() < worlds {
            let (plan, some) = (batch.plan.clone(), batch.readable_from(digests.len()));
            digests.par_extend(
                batch.executor.read(some)?.par_iter().map(|state| Digest::of(&plan, state)),
            );
        }
        Ok(digests)
    }

    /// All that the worlds are, with their model. Where the executor allows, it copies no column.
    pub fn snapshot(&mut self) -> Result<Snapshot<'_>> {
        let (model, tick, migrations) = (self.model.clone(), self.tick, self.migrations.clone());
        let starts = self.starts_at(tick).clone();
        let states = self.batch()?.executor.read(0..starts.len())?;
        Ok(Snapshot { migrations, ..Snapshot::new(&model, tick, &starts, states) })
    }

    /// Gives `visit` each world in turn from `next`, which counts those that it has been given.
    pub fn read_worlds(
        &mut self,
        next: &mut usize,
        visit: &mut dyn FnMut(&Start, &State) -> Result<()>,
    ) -> Result<()> {
        let starts = self.starts_at(self.tick).clone();
        while *next < starts.len() {
            let batch = self.batch()?;
            for state in batch.executor.read(batch.readable_from(*next))? {
                visit(&starts[*next], &state)?;
                *next += 1;
            }
        }
        Ok(())
    }

    /// All that a world is.
    pub fn state(&mut self, world: usize) -> Result<State<'_>> {
        if world >= self.books.len() {
            let message = format!("there is no world {world} in a batch of {}", self.books.len());
            return Err(Error::new(Code::Usage, message).help("worlds count from 0"));
        }
        Ok(self.batch()?.executor.read(world..world + 1)?.remove(0))
    }

    /// One scalar of every row of a table, in row order.
    pub fn column(&mut self, world: usize, table: &str, field: &str) -> Result<Vec<f64>> {
        let (scalar, words) = self.field(world, table, field)?;
        let numbers = words.iter().map(|words| scalar.number(words)).collect::<Option<_>>();
        numbers.ok_or_else(|| {
            Error::new(Code::Type, format!("`{field}` is an `Entity`, not a number"))
                .help("read ids with `ids`")
        })
    }

    /// The id of every entity of a kind, in row order.
    pub fn ids(&mut self, world: usize, kind: &str) -> Result<Vec<u64>> {
        let (_, words) = self.field(world, kind, "id")?;
        Ok(words
            .into_iter()
            .map(|[slot, generation]| u64::from(generation) << 32 | u64::from(slot))
            .collect())
    }

    /// A field's type, and its first and last word in each row.
    fn field(&mut self, world: usize, table: &str, path: &str) -> Result<(Scalar, Vec<[u32; 2]>)> {
        let model = self.model.clone();
        let names = || model.plan(false).tables.iter().map(|table| table.name.as_str());
        let unknown = || {
            Error::new(Code::UnknownName, format!("there is no kind or grid `{table}`"))
                .suggest(table, names())
        };
        let at = names().position(|name| name == table).ok_or_else(unknown)?;
        let fields = model.fields(TableId::new(at));
        let field = fields.iter().find(|field| field.path == path).ok_or_else(|| {
            let error = Error::new(Code::UnknownName, format!("`{table}` has no scalar `{path}`"));
            error.suggest(path, fields.iter().map(|field| field.path.as_str()))
        })?;
        let state = self.state(world)?;
        let (first, last) = (
            &state.tables[at][field.word],
            &state.tables[at][field.word + field.scalar.words() - 1],
        );
        Ok((
            field.scalar,
            first.iter().zip(last.iter()).map(|(first, last)| [*first, *last]).collect(),
        ))
    }
}
