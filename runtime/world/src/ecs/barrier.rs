//! The host's barrier: applies commands in order, with each one's hooks and observers and all that
//! they queue, and only then moves rows.
//!
//! Births and deaths that are sure to happen get their ids first, by the rule of a device's barrier,
//! so it cannot matter which of the two applies them. The others take ids as they come.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use myriad_kernel::{Code, Error, Result};
use rustc_hash::FxHashMap;

use super::commands::{Aim, Command, Commands, Guard, Verb};
use super::receipt::{CommandId, Receipt, Refusal, Rejection};
use super::registry::{LabelId, Naming};
use super::store::{self, FREE, Location};
use super::{Entity, World};

/// How many hooks and observers may lead one to the next.
pub const DEEPEST_CHAIN: usize = 64;

/// So many commands stay in the cache from one column to the next.
const SPAWNED_AT_ONCE: usize = 256;

/// Why a command came to nothing.
pub(super) enum Miss {
    Refused(Refusal),
    Failed(Error),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Refusal> for Miss {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// A barrier under way.
pub(super) struct Barrier<'w> {
    pub world: &'w mut World,
    pub receipt: Receipt,
    /// For each table that has births or deaths: its rows at first, and its dead.
    pub opened: BTreeMap<usize, (u32, Vec<u32>)>,
    /// Those whose death has freed an id in advance, each with the list that despawns it.
    pub doomed: FxHashMap<Entity, usize>,
    /// What the hooks and observers of the present command have queued.
    pub queued: Vec<Commands>,
    /// The hooks and observers that have led to the present command.
    pub chain: Vec<Arc<str>>,
    /// The first error. No hook or observer runs after it, but the barrier is seen through, so that
    /// the world stays whole.
    pub error: Option<Error>,
}

/// What is known of a command before any is applied.
#[derive(Clone, Copy, Default)]
struct Foreseen {
    /// The id of what it spawns, until it has; and then whatever it was about.
    entity: Entity,
    /// Whether its expected revision held.
    was_current: bool,
}

impl World {
    /// Applies lists of commands, which have been vetted, at one barrier.
    pub(super) fn barrier(&mut self, name: &str, mut lists: Vec<Commands>) -> Result<Receipt> {
        let (began, commands) = (Instant::now(), lists.iter().map(Commands::len).sum::<usize>());
        lists.iter_mut().try_for_each(|list| self.resolve(list))?;
        self.fetch_ids()?;
        self.fetch_family()?;
        let (opened, doomed, queued, chain) = Default::default();
        let receipt = Receipt { tick: self.store.tick, ..Receipt::default() };
        let mut barrier =
            Barrier { world: self, receipt, opened, doomed, queued, chain, error: None };
        let foreseen = barrier.foresee(&lists)?;
        for (at, (list, foreseen)) in lists.iter().zip(foreseen).enumerate() {
            barrier.apply_list(list, Some(at), foreseen);
        }
        let receipt = barrier.close()?;
        self.moves += receipt.moves as u64;
        if let Some(tracer) = &self.tracer {
            let counts = [
                ("commands", commands),
                ("applied", receipt.applied),
                ("rejected", receipt.rejected.len()),
                ("moves", receipt.moves),
            ];
            tracer.span("merge", name, began, &counts.map(|(name, count)| (name, count as u64)));
        }
        Ok(receipt)
    }
}

pub(super) fn label_of(list: &Commands, item: usize) -> LabelId {
    let Naming::Label(label) = list.items[item].key.0 else {
        unreachable!("the list has been resolved")
    };
    label
}

/// A table's births, each as its list and its place there, and its deaths, each with its row.
type Turnover = (Vec<[usize; 2]>, Vec<(u32, Entity)>);

impl Barrier<'_> {
    /// It changes nothing unless it succeeds, apart from the room that tables have.
    fn foresee(&mut self, lists: &[Commands]) -> Result<Vec<Vec<Foreseen>>> {
        let mut foreseen: Vec<_> =
            lists.iter().map(|list| vec![Foreseen::default(); list.len()]).collect();
        let mut tables: BTreeMap<usize, Turnover> = BTreeMap::new();
        for (number, list) in lists.iter().enumerate() {
            for (at, command) in list.list.iter().enumerate() {
                let living = if let Aim::Entity(entity) = command.target {
                    self.world.store.directory().find(entity).map(|found| (entity, found))
                } else {
                    None
                };
                match (command.verb, living, command.guard.as_deref()) {
                    (_, Some((entity, _)), Some(Guard { revision: Some(expected), .. })) => {
                        foreseen[number][at].was_current =
                            self.world.revision(entity)? == *expected;
                    }
                    (Verb::Spawn, _, None) => tables
                        .entry(self.world.table_for(list, command)?)
                        .or_default()
                        .0
                        .push([number, at]),
                    (Verb::Despawn, Some((entity, Location { table, row })), None)
                        if !self.doomed.contains_key(&entity) =>
                    {
                        self.doomed.insert(entity, number);
                        tables.entry(table as usize).or_default().1.push((row, entity));
                    }
                    _ => {}
                }
            }
        }
        let mut tables = Vec::from_iter(tables);
        tables.sort_by_key(|(table, _)| self.world.store.rank[*table]);
        let births: usize = tables.iter().map(|(_, (births, _))| births.len()).sum();
        for (table, (births, _)) in &tables {
            self.world.make_room(*table, births.len())?;
        }
        if !tables.is_empty() {
            self.world.fetch_tail(FREE, births)?;
            self.world.make_room(FREE, self.doomed.len())?;
        }
        let store = &mut self.world.store;
        for (_, (births, deaths)) in &mut tables {
            deaths.sort_unstable();
            for (at, (_, dead)) in deaths.iter().enumerate() {
                let id = store.successor(*dead)?;
                match births.get(at) {
                    Some([number, at]) => foreseen[*number][*at].entity = id,
                    None => store.free_id(id)?,
                }
            }
        }
        for [number, at] in
            tables.iter().flat_map(|(_, (births, deaths))| births.iter().skip(deaths.len()))
        {
            foreseen[*number][*at].entity = store.issue_id()?;
        }
        Ok(foreseen)
    }

    /// `number` is the list's position among those that the barrier was given.
    fn apply_list(&mut self, list: &Commands, number: Option<usize>, mut foreseen: Vec<Foreseen>) {
        let are_alike =
            |a: &Command, b: &Command| b.is_repeat() && a.guard.is_none() && b.guard.is_none();
        let mut end = 0;
        for alike in list.list.chunk_by(are_alike).flat_map(|alike| alike.chunks(SPAWNED_AT_ONCE)) {
            let sequences = end..end + alike.len();
            end = sequences.end;
            let ids = foreseen[sequences.clone()].iter().map(|own| own.entity);
            if alike.len() > 1 && number.is_some() && self.spawn_alike(list, alike, ids.clone()) {
                self.receipt.applied += alike.len();
                self.receipt.spawned.extend(ids);
            } else {
                self.apply_each(list, sequences, number, &mut foreseen);
            }
        }
    }

    fn apply_each(
        &mut self,
        list: &Commands,
        sequences: Range<usize>,
        number: Option<usize>,
        foreseen: &mut [Foreseen],
    ) {
        for (sequence, command) in sequences.clone().zip(&list.list[sequences]) {
            let aimed = |aim| match aim {
                Aim::Entity(entity) => entity,
                Aim::Spawned(command) => foreseen[command as usize].entity,
                Aim::Pending(_) => unreachable!("the list has been vetted"),
            };
            let (own, target) = (foreseen[sequence], aimed(command.target));
            let parent = if let Verb::Adopt { parent } = command.verb {
                aimed(parent)
            } else {
                Entity::NONE
            };
            let outcome = self
                .admit(command, target, number, own.was_current)
                .and_then(|()| self.perform(list, command, target, parent, own.entity));
            let is_spawn = matches!(command.verb, Verb::Spawn);
            foreseen[sequence].entity = *outcome.as_ref().unwrap_or(&target);
            self.receipt
                .spawned
                .extend((is_spawn && number.is_some()).then_some(foreseen[sequence].entity));
            if outcome.is_err() && own.entity != Entity::NONE {
                let returned = self.world.release_id(own.entity);
                self.note(returned);
            }
            match outcome {
                Ok(_) => {
                    self.receipt.applied += 1;
                    if let Some(key) = command.guard.as_ref().and_then(|guard| guard.key.as_ref()) {
                        let store = &mut self.world.store;
                        store.keys.remember(store.tick, key, store.now);
                    }
                }
                Err(Miss::Failed(error)) => self.note(Err(error)),
                Err(Miss::Refused(refusal)) => {
                    let command =
                        CommandId { source: list.source.clone().unwrap_or_default(), sequence };
                    self.receipt.rejected.push(Rejection { command, entity: target, refusal });
                }
            }
            if !self.queued.is_empty() {
                self.apply_queued();
            }
        }
    }

    fn apply_queued(&mut self) {
        for list in std::mem::take(&mut self.queued) {
            let (began, source) = (Instant::now(), list.source.clone().unwrap_or_default());
            self.chain.push(source.clone());
            if self.chain.len() > DEEPEST_CHAIN {
                let last: Vec<&str> =
                    self.chain.iter().rev().take(4).rev().map(|name| &**name).collect();
                let message = format!(
                    "hooks and observers set one another off more than {DEEPEST_CHAIN} deep: ... `{}`",
                    last.join("`, `")
                );
                self.note(Err(Error::new(Code::Limit, message)
                    .help("have one of them test whether its work is done already")));
            }
            if self.error.is_none() {
                self.apply_list(&list, None, vec![Foreseen::default(); list.len()]);
            }
            if let Some(tracer) = &self.world.tracer {
                tracer.span(
                    "merge",
                    &format!("the commands of {source}"),
                    began,
                    &[("commands", list.len() as u64), ("depth", self.chain.len() as u64)],
                );
            }
            self.chain.pop();
        }
    }

    pub fn note(&mut self, outcome: Result<()>) {
        self.error = self.error.take().or(outcome.err());
    }

    /// Tests that a command's target lives, and all its guards.
    fn admit(
        &mut self,
        command: &Command,
        target: Entity,
        number: Option<usize>,
        was_current: bool,
    ) -> Result<(), Miss> {
        let (guard, store) = (command.guard.as_deref(), &mut self.world.store);
        if guard
            .and_then(|guard| guard.key.as_ref())
            .is_some_and(|key| store.keys.is_used(key, store.tick))
        {
            return Err(Refusal::Duplicate.into());
        }
        if !matches!(command.verb, Verb::Spawn | Verb::Resource | Verb::Emit) {
            let killer =
                if self.doomed.is_empty() { None } else { self.doomed.get(&target).copied() };
            match (store.directory().find(target), killer, command.verb) {
                (None, None, _) => return Err(Refusal::Stale.into()),
                (None, Some(_), Verb::Despawn) => return Err(Refusal::Duplicate.into()),
                (None, Some(_), _) => return Err(Refusal::Conflict.into()),
                (Some(_), _, Verb::Despawn | Verb::Write { .. }) => {}
                (Some(_), Some(killer), _) if number.is_some_and(|own| own != killer) => {
                    return Err(Refusal::Conflict.into());
                }
                _ => {}
            }
        }
        let Some(guard) = guard else { return Ok(()) };
        if let Some(expected) = guard.revision
            && self.world.revision(target)? != expected
        {
            return Err(if was_current { Refusal::Conflict } else { Refusal::Stale }.into());
        }
        for (key, test) in &guard.conditions {
            let label = self.world.registry.register(key)?;
            let held = self.world.held(target, label)?;
            let holds = match test {
                Some(test) => held.map_or(Ok(false), |held| {
                    super::context::catch("a command's condition", || Ok(test(held.value())))
                })?,
                None => held.is_none(),
            };
            if !holds {
                return Err(Refusal::Precondition(self.world.registry[label].name().into()).into());
            }
        }
        Ok(())
    }

    /// Moves the rows, once.
    fn close(mut self) -> Result<Receipt> {
        self.world.store.directory.get_mut().expect("it is built").end_barrier();
        for (table, (first_rows, mut dead)) in std::mem::take(&mut self.opened) {
            dead.sort_unstable();
            let moves = store::moves(first_rows..self.world.store.tables[table].rows as u32, &dead);
            let fetched = self.world.fetch_tail(table, dead.len());
            self.note(fetched);
            self.world.store.close(table, &dead, &moves);
            self.receipt.moves += moves.len();
        }
        self.error.map_or(Ok(self.receipt), Err)
    }
}
