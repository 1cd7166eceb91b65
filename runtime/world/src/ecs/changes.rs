//! What each command does within a barrier, and the hooks and observers that it sets off.

use std::sync::Arc;
use std::time::Instant;

use myriad_kernel::Result;

use super::Entity;
use super::barrier::{Barrier, Miss, label_of};
use super::commands::{Command, Commands, Value, Verb};
use super::context::catch;
use super::hooks::{Moment, Trigger};
use super::receipt::Refusal;
use super::registry::LabelId;
use super::store::{Entry, FREE, Location};

/// Whether hooks run, and then whether they run second.
const HOOKS_FIRST: [bool; 2] = [true, false];
const OBSERVERS_FIRST: [bool; 2] = [false, true];

fn values_of<'l>(
    list: &'l Commands,
    command: &'l Command,
) -> impl Iterator<Item = (LabelId, Value<'l>)> {
    command.items.clone().map(|at| {
        let item = &list.items[at];
        (
            label_of(list, at),
            Value { words: &list.words[command.words(item)], object: item.object.as_ref() },
        )
    })
}

impl Barrier<'_> {
    /// Returns the entity that the command was about. `reserved` is the id for a spawn, if it has one.
    pub fn perform(
        &mut self,
        list: &Commands,
        command: &Command,
        target: Entity,
        parent: Entity,
        reserved: Entity,
    ) -> Result<Entity, Miss> {
        let values = || values_of(list, command);
        match command.verb {
            Verb::Spawn => return self.spawn(list, command, reserved),
            Verb::Despawn => self.despawn(target)?,
            Verb::Insert | Verb::Set => {
                for (label, value) in values() {
                    if matches!(command.verb, Verb::Set) && !self.world.has_label(target, label)? {
                        return Err(
                            Refusal::Missing(self.world.registry[label].name().into()).into()
                        );
                    }
                    self.validate(target, label, value)?;
                }
                values().try_for_each(|(label, value)| {
                    self.put(target, label, value, self.world.store.stamp())
                })?;
            }
            Verb::Remove => values().try_for_each(|(label, _)| self.take(target, label))?,
            Verb::Adopt { .. } => {
                let (label, value) = (
                    label_of(list, command.items.start),
                    Value { words: &[parent.slot, parent.generation], object: None },
                );
                self.validate(target, label, value)?;
                self.put(target, label, value, self.world.store.stamp())?;
            }
            Verb::Write { stamp } => {
                let [(label, before), (_, after)] =
                    [0, 1].map(|at| values().nth(at).expect("it has both values"));
                // An observer may have got there first. What the write left alone stays as it is now.
                let Some(held) = self.world.held(target, label)? else {
                    return Err(Refusal::Conflict.into());
                };
                let words = before.words.iter().zip(after.words).zip(&held.words);
                let words: Vec<u32> = words
                    .map(|((before, after), now)| if before == after { *now } else { *after })
                    .collect();
                let value = Value { words: &words, ..after };
                self.validate(target, label, value)?;
                self.put(target, label, value, stamp)?;
            }
            Verb::Resource => {
                values().try_for_each(|(label, value)| self.world.write_resource(label, value))?
            }
            Verb::Emit => values()
                .try_for_each(|(label, value)| self.world.deliver(label, 1, value.words, true))?,
        }
        Ok(target)
    }

    fn validate(&mut self, entity: Entity, label: LabelId, value: Value) -> Result<(), Miss> {
        let own = &self.world.registry[label];
        if let Some(validator) = &own.reactions.validator {
            let verdict = catch(&format!("the validator of `{}`", own.name()), || {
                Ok(validator(value, &own.definition))
            })?;
            verdict
                .map_err(|why| Refusal::Invalid(format!("`{}` is refused: {why}", own.name())))?;
        }
        if own.reactions.is_family {
            self.world.check_parent(entity, value.typed::<super::ChildOf>().parent)??;
        }
        Ok(())
    }

    fn open(&mut self, table: usize) -> &mut Vec<u32> {
        let rows = self.world.store.tables[table].rows as u32;
        &mut self.opened.entry(table).or_insert((rows, Vec::new())).1
    }

    fn spawn(
        &mut self,
        list: &Commands,
        command: &Command,
        reserved: Entity,
    ) -> Result<Entity, Miss> {
        let values = || values_of(list, command);
        values().try_for_each(|(label, value)| self.validate(Entity::NONE, label, value))?;
        let table = self.world.table_for(list, command)?;
        self.world.make_room(table, 1)?;
        let entity = match reserved {
            Entity::NONE => {
                self.world.fetch_tail(FREE, 1).and_then(|()| self.world.store.issue_id())?
            }
            reserved => reserved,
        };
        self.add_rows(table, list, std::slice::from_ref(command), [entity].into_iter());
        let stamp = self.world.store.stamp();
        for (label, value) in values().filter(|(_, value)| value.object.is_some()) {
            self.world.write_sparse(entity, label, value, stamp)?;
        }
        if !self.world.reactive.is_empty() {
            self.world.join_family(entity)?;
            let labels = self.reactive_labels(entity)?;
            self.fire(entity, &labels, &[Moment::Add, Moment::Set], HOOKS_FIRST, None);
        }
        Ok(entity)
    }

    /// Does some spawns that share their items and have their ids, unless anything could refuse
    /// one or wait for it. Says whether it has.
    pub fn spawn_alike(
        &mut self,
        list: &Commands,
        alike: &[Command],
        ids: impl Iterator<Item = Entity>,
    ) -> bool {
        let world = &mut *self.world;
        let is_unwatched = world.reactive.is_empty()
            && values_of(list, &alike[0])
                .all(|(label, _)| world.registry[label].reactions.is_empty());
        let table = is_unwatched.then(|| world.table_for(list, &alike[0]).ok()).flatten();
        let table = table.filter(|table| world.make_room(*table, alike.len()).is_ok());
        table.map(|table| self.add_rows(table, list, alike, ids)).is_some()
    }

    /// Appends the hot components of spawns that share their items, to a table that has room.
    fn add_rows(
        &mut self,
        table: usize,
        list: &Commands,
        alike: &[Command],
        ids: impl Iterator<Item = Entity>,
    ) {
        self.open(table);
        let (store, given) = (&mut self.world.store, &mut self.world.spare_parts);
        let (stamp, own) = (store.stamp(), &mut store.tables[table]);
        let (rows, directory) =
            (own.rows..own.rows + alike.len(), store.directory.get_mut().expect("it is built"));
        for (row, entity) in rows.clone().zip(ids) {
            (own.ids.columns[0][row], own.ids.columns[1][row]) = (entity.slot, entity.generation);
            directory.put_newborn(entity, Location::new(table, row));
        }
        given.clear();
        for item in alike[0].items.clone() {
            let Some(part) = own.part_index(label_of(list, item)) else { continue };
            let columns = own.parts[part].values.get_mut().columns.iter_mut();
            for (column, word) in columns.zip(list.items[item].words.clone()) {
                let places = column[rows.clone()].iter_mut().zip(alike);
                places.for_each(|(place, command)| *place = list.words[word + command.shift]);
            }
            given.push(part);
        }
        own.append(rows, given, stamp, store.now);
    }

    /// Those of an entity's labels that anything waits for, by name.
    fn reactive_labels(&mut self, entity: Entity) -> Result<Vec<LabelId>> {
        let location = self.world.reach(entity)?;
        Ok(self
            .world
            .reactive
            .iter()
            .copied()
            .filter(|label| self.world.store.has(entity, location, *label))
            .collect())
    }

    /// All are still alive while the hooks and observers of any of them run.
    fn despawn(&mut self, root: Entity) -> Result<()> {
        if self.world.reactive.is_empty() {
            return self.kill(root);
        }
        let dying = self.world.with_descendants(root);
        for entity in &dying {
            let labels = self.reactive_labels(*entity)?;
            self.fire(*entity, &labels, &[Moment::Remove], OBSERVERS_FIRST, None);
        }
        dying
            .into_iter()
            .try_for_each(|entity| self.world.leave_family(entity).and_then(|()| self.kill(entity)))
    }

    fn kill(&mut self, entity: Entity) -> Result<()> {
        let Location { table, row } = self.world.reach(entity)?;
        self.open(table as usize).push(row);
        self.world.forget(entity);
        self.receipt.despawned += 1;
        if self.doomed.contains_key(&entity) {
            return Ok(());
        }
        let id = self.world.store.successor(entity)?;
        self.world.release_id(id)
    }

    fn put(&mut self, entity: Entity, label: LabelId, value: Value, stamp: u32) -> Result<()> {
        let location = self.world.reach(entity)?;
        let (own, had) =
            (&self.world.registry[label], self.world.store.has(entity, location, label));
        let (is_watched, is_family) = (!own.reactions.list.is_empty(), own.reactions.is_family);
        let part = if own.is_sparse() {
            None
        } else {
            Some(self.world.part_for(location.table as usize, label)?)
        };
        if had && is_watched {
            self.fire(entity, &[label], &[Moment::Replace], HOOKS_FIRST, Some(value));
        }
        if is_family {
            self.world.leave_family(entity)?;
        }
        match part {
            Some(part) => self.world.store.write(location, part, value.words, stamp),
            None => self.world.write_sparse(entity, label, value, stamp)?,
        }
        if is_family {
            self.world.join_family(entity)?;
        }
        if is_watched {
            self.fire(
                entity,
                &[label],
                &[Moment::Add, Moment::Set][usize::from(had)..],
                HOOKS_FIRST,
                None,
            );
        }
        Ok(())
    }

    fn take(&mut self, entity: Entity, label: LabelId) -> Result<()> {
        let location = self.world.reach(entity)?;
        if !self.world.store.has(entity, location, label) {
            return Ok(());
        }
        let part = self.world.removable_part(location.table as usize, label)?;
        self.fire(entity, &[label], &[Moment::Remove], OBSERVERS_FIRST, None);
        if self.world.registry[label].reactions.is_family {
            self.world.leave_family(entity)?;
        }
        let store = &mut self.world.store;
        match part {
            Some(part) => store.clear(location, part),
            None => store.sparse.entry(label).or_default().get_mut().remove(entity, store.now),
        }
        Ok(())
    }

    fn fire(
        &mut self,
        entity: Entity,
        labels: &[LabelId],
        moments: &[Moment],
        order: [bool; 2],
        incoming: Option<Value>,
    ) {
        let turns = order.into_iter().flat_map(|is_hook| {
            moments
                .iter()
                .flat_map(move |moment| labels.iter().map(move |label| (is_hook, *moment, *label)))
        });
        for (is_hook, moment, label) in turns {
            let reactions = Arc::clone(&self.world.registry[label].reactions.list);
            for reaction in reactions
                .iter()
                .filter(|reaction| (reaction.is_hook, reaction.moment) == (is_hook, moment))
            {
                if self.error.is_some() {
                    return;
                }
                let began = self.world.tracer.is_some().then(Instant::now);
                let mut trigger = Trigger {
                    world: self.world,
                    reaction,
                    entity,
                    label,
                    incoming,
                    commands: Commands::from_source(reaction.name.clone()),
                };
                let outcome = catch("it", || (reaction.action)(&mut trigger));
                let mut commands = trigger.commands;
                let outcome = outcome
                    .and_then(|()| {
                        self.world.vet_as(&reaction.name, &reaction.permit, &mut commands)
                    })
                    .and_then(|()| self.world.resolve(&mut commands));
                if let Some((tracer, began)) = self.world.tracer.as_ref().zip(began) {
                    let counts = [
                        ("entity", entity.to_bits()),
                        ("depth", self.chain.len() as u64),
                        ("commands", commands.len() as u64),
                    ];
                    tracer.span(
                        if is_hook { "hook" } else { "observer" },
                        &reaction.name,
                        began,
                        &counts,
                    );
                }
                self.note(outcome.map_err(|error| {
                    error.prefixed(&format!("`{}` on {entity}: ", reaction.name))
                }));
                self.queued.extend((!commands.is_empty()).then_some(commands));
            }
        }
    }
}

impl super::World {
    pub(super) fn write_sparse(
        &mut self,
        entity: Entity,
        label: LabelId,
        value: Value,
        stamp: u32,
    ) -> Result<()> {
        let (own, object) =
            (&self.registry[label], value.object.expect("it has been resolved").clone());
        let set = self.store.sparse.entry(label).or_default().get_mut();
        let stamps = match set.entries.get(&entity) {
            Some(old)
                if own.is_tracked
                    && own.definition.encode(&old.value)? == own.definition.encode(&object)? =>
            {
                old.stamps
            }
            Some(old) => [old.stamps[0], stamp],
            None => [stamp; 2],
        };
        set.entries.insert(entity, Entry { value: object, stamps });
        set.touch(entity, self.store.now);
        Ok(())
    }

    /// Ends an entity, apart from its row and its id.
    #[inline]
    pub(super) fn forget(&mut self, entity: Entity) {
        let store = &mut self.store;
        store.directory.get_mut().expect("it is built").forget(entity);
        store.sparse.values_mut().for_each(|set| set.get_mut().remove(entity, store.now));
    }

    /// Puts an id on the free list.
    #[inline]
    pub(super) fn release_id(&mut self, id: Entity) -> Result<()> {
        self.make_room(FREE, 1)?;
        self.store.free_id(id)
    }
}
