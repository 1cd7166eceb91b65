//! Turns a snapshot into states that an executor can load.

use std::cell::OnceCell;

use myriad_kernel::{Code, Error, Result};
use rayon::prelude::*;

use super::{SavedWorld, Snapshot, as_saved, impossible, saved_tables, validity};
use crate::compiled::Model;
use crate::executor::State;
use crate::model::schema::Role;
use crate::{Digest, MOST_WORLDS, Start};

impl Snapshot<'_> {
    /// The state of each world, in the tables of `model`'s plan, once it is known to be one that a
    /// run could have left and to have the digest that was saved. It copies no column.
    pub fn states(&self, model: &Model) -> Result<Vec<State<'_>>> {
        self.check_shape()?;
        if !self.fits(model) {
            let message = "the snapshot's tables or components are not those of the model";
            return Err(Error::new(Code::Migration, message)
                .help("migrate it to the model, as `myriad resume FILE --model MODEL` does"));
        }
        let states: Vec<Result<State>> =
            (0..self.worlds.len()).into_par_iter().map(|world| self.state(model, world)).collect();
        states.into_iter().collect()
    }

    fn state(&self, model: &Model, world: usize) -> Result<State<'_>> {
        let SavedWorld { start, state, digest } = &self.worlds[world];
        let in_world =
            |why: String| impossible(format!("in the world of seed {}, {why}", start.seed));
        validity::check_parameters(&start.parameters).map_err(in_world)?;
        let ticks = self.stopped_after(world).map_or(self.tick, |last| last.min(self.tick));
        if state.tick != ticks {
            return Err(in_world(format!("{} ticks have run, and not {ticks}", state.tick)));
        }
        let planned = in_plan(model, start, state.borrowed())?;
        validity::check_fields(self, state).map_err(in_world)?;
        let (valid, own) = rayon::join(
            || validity::check_ids(self, state),
            || Digest::of(model.plan(false), &planned),
        );
        valid.map_err(in_world)?;
        if own != *digest && !cfg!(fuzzing) {
            return Err(in_world(format!("the state's digest is {own}, and {digest} was saved")));
        }
        Ok(planned)
    }

    /// The same worlds, to go on with other seeds or parameters. A snapshot of one world forks
    /// into any number. It copies no column, but for those of an input that is given another file.
    pub fn fork(&self, model: &Model, starts: Vec<Start>) -> Result<Snapshot<'_>> {
        let (saved, wanted) = (self.worlds.len(), starts.len());
        if wanted != saved && (saved != 1 || !(1..=MOST_WORLDS).contains(&wanted)) {
            let message = format!("a snapshot of {saved} worlds cannot fork into {wanted}");
            let help = format!("only a snapshot of one world forks, into 1 to {MOST_WORLDS}");
            return Err(Error::new(Code::Usage, message).help(help));
        }
        let checked = OnceCell::new();
        let worlds = starts.into_iter().zip((0..saved).cycle()).map(|(start, world)| {
            let from = &self.worlds[world];
            model.check_change(&from.start.parameters, &start.parameters)?;
            if from.start.parameters.files() != start.parameters.files() {
                let states = checked.get_or_init(|| self.states(model));
                let mut state = states.as_ref().map_err(Error::clone)?[world].clone();
                model.swap_inputs(&from.start.parameters, &start.parameters, &mut state)?;
                let (plan, digest) = (model.plan(false), Digest::of(model.plan(false), &state));
                return Ok(SavedWorld { start, state: as_saved(plan, state), digest });
            }
            Ok(SavedWorld { start, state: from.state.borrowed(), digest: from.digest })
        });
        Ok(Snapshot {
            worlds: worlds.collect::<Result<_>>()?,
            sections: self.borrowed_sections(),
            ..self.outline()
        })
    }

    /// Refuses a value whose parts do not fit one another, as one that was put together by hand may.
    pub(super) fn check_shape(&self) -> Result<()> {
        let Some(first) = self.worlds.first().filter(|_| self.worlds.len() <= MOST_WORLDS) else {
            return Err(impossible(format!("it has {} worlds", self.worlds.len())));
        };
        let fits = |SavedWorld { start, state, .. }: &SavedWorld| {
            let mut tables = self.tables.iter().zip(&state.tables).zip(&state.books.rows);
            start.parameters.layout() == first.start.parameters.layout()
                && state.free.len() == state.books.free as usize
                && [state.tables.len(), state.books.rows.len()] == [self.tables.len(); 2]
                && tables.all(|((table, columns), rows)| {
                    columns.len() == table.layout.words()
                        && columns.iter().all(|column| column.len() == *rows as usize)
                })
        };
        match self.worlds.iter().position(|world| !fits(world)) {
            Some(world) => Err(impossible(format!("world {world} does not fit its tables"))),
            None => Ok(()),
        }
    }
}

/// Puts saved tables in their places among the plan's, if they have the sizes that they must.
pub(super) fn in_plan<'a>(model: &Model, start: &Start, saved: State<'a>) -> Result<State<'a>> {
    let (plan, declarations) = (model.plan(false), model.declarations());
    let (_, mut books) = model.constants().found(declarations, start.seed, &start.parameters)?;
    let mut tables = vec![Vec::new(); plan.tables.len()];
    for ((id, columns), rows) in saved_tables(plan).zip(saved.tables).zip(saved.books.rows) {
        let (table, founded) = (declarations.schema.table(id), books.rows[id.index()]);
        let fits = match table.role {
            Role::World | Role::Grid(_) => rows == founded,
            _ => table.holds_entities() || rows >= founded,
        };
        if !fits {
            return Err(impossible(format!(
                "`{}` has {rows} rows, and the model and its parameters give it {founded}",
                table.name
            )));
        }
        (tables[id.index()], books.rows[id.index()]) = (columns, rows);
    }
    (books.slots, books.free) = (saved.books.slots, saved.books.free);
    Ok(State { tick: saved.tick, books, tables, free: saved.free })
}

/// Gives the tables without state, such as a space's buckets, the sizes that `start` asks for.
pub(crate) fn refit(model: &Model, start: &Start, state: &mut State) -> Result<()> {
    *state = in_plan(model, start, as_saved(model.plan(false), std::mem::take(state)))?;
    Ok(())
}
