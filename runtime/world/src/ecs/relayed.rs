//! Turns what kernels have published into events and commands.

use std::collections::BTreeMap;

use myriad_kernel::Result;

use super::commands::{Commands, Value, Verb};
use super::context::log_write;
use super::engine::Served;
use super::registry::{Key, LabelId, Naming};
use super::{Entity, World};
use crate::authority::audit;
use crate::compiled::Model;
use crate::planner::{self, RELAY_HEAD, Relay};

/// What one queue has published, and the labels that it names.
type Records<'r> = (&'r Relay, &'r [LabelId], &'r [u32]);

impl World {
    pub(super) fn take_published(&mut self, model: &Model, served: &Served) -> Result<()> {
        let (plan, mut words) = (model.plan(false), &served.report.events[..]);
        let mut lists: BTreeMap<(usize, bool), Vec<Records>> = BTreeMap::new();
        let published = served.published.iter().filter(|(_, count)| *count > 0);
        let labels: Vec<Vec<LabelId>> = published
            .clone()
            .map(|(queue, _)| {
                model.relay_of(*queue).map_or(Vec::new(), |relay| self.labels_of(model, relay))
            })
            .collect();
        for ((queue, count), labels) in published.zip(&labels) {
            let width = plan.record_words(*queue);
            let own = words
                .split_off(..width * *count as usize)
                .ok_or_else(|| audit::mismatch("an event is missing"))?;
            match model.relay_of(*queue) {
                Some(relay) => {
                    let list = lists
                        .entry((relay.system, matches!(relay.verb, planner::Verb::Write(_))))
                        .or_default();
                    list.extend(own.chunks(width).map(|record| (relay, &labels[..], record)));
                }
                None => {
                    let event = &model.declarations().manifest.events[model.event_of(*queue)];
                    self.deliver(
                        self.registry.named(event.get_ref()).expect("it has been adopted"),
                        *count as usize,
                        own,
                        false,
                    )?;
                }
            }
        }
        for ((position, is_write), mut records) in lists {
            // Writes are as a Rust query leaves them: by chunk of rows, and then by component.
            records.sort_by_key(|(relay, labels, record)| {
                (
                    relay.table,
                    record[0],
                    if is_write { self.registry[labels[0]].name() } else { "" },
                    record[1],
                )
            });
            let system = &model.declarations().manifest.systems[model.schedule()[position].index];
            let mut commands = Commands::new(system.name.get_ref());
            records.into_iter().for_each(|(relay, labels, record)| {
                self.add_command(&mut commands, relay, labels, record)
            });
            self.leave_commands(position, commands, is_write, system.defer);
        }
        Ok(())
    }

    fn labels_of(&self, model: &Model, relay: &Relay) -> Vec<LabelId> {
        let label = |name: &str| self.registry.named(name).expect("it has been adopted");
        match &relay.verb {
            planner::Verb::Despawn => Vec::new(),
            planner::Verb::Insert(name)
            | planner::Verb::Remove(name)
            | planner::Verb::Write(name) => vec![label(name)],
            planner::Verb::Spawn(kind) => {
                let (name, kind) =
                    model.declarations().manifest.kinds.get_index(*kind).expect("it was offered");
                [name]
                    .into_iter()
                    .chain(&kind.components)
                    .map(|name| label(name.get_ref()))
                    .collect()
            }
        }
    }

    fn add_command(
        &self,
        commands: &mut Commands,
        relay: &Relay,
        labels: &[LabelId],
        record: &[u32],
    ) {
        let (entity, mut payload) =
            (Entity { slot: record[2], generation: record[3] }, &record[RELAY_HEAD..]);
        let (verb, target) = match relay.verb {
            planner::Verb::Spawn(_) => (Verb::Spawn, Entity::NONE),
            planner::Verb::Despawn => (Verb::Despawn, entity),
            planner::Verb::Insert(_) => (Verb::Insert, entity),
            planner::Verb::Remove(_) => (Verb::Remove, entity),
            planner::Verb::Write(_) => {
                let values = <[_; 2]>::from(payload.split_at(payload.len() / 2))
                    .map(|words| Value { words, object: None });
                return log_write(commands, entity, labels[0], values, record[1]);
            }
        };
        commands.issue(verb, target, |own| {
            for label in labels {
                own.add_words(
                    Key(Naming::Label(*label)),
                    payload.split_off(..self.registry[*label].words).unwrap_or_default(),
                );
            }
        });
    }

    /// Keeps a system's commands for the next sync point, or for the end of the tick.
    pub(super) fn leave_commands(
        &mut self,
        position: usize,
        mut commands: Commands,
        is_write: bool,
        defers: bool,
    ) {
        if defers && !is_write && !commands.is_empty() {
            let events = commands.take_events();
            self.deferred.push(((true, position), std::mem::replace(&mut commands, events)));
        }
        self.waiting.extend((!commands.is_empty()).then_some(((!is_write, position), commands)));
    }
}
