//! Events: kept until every system that receives them has.

use std::collections::BTreeMap;

use myriad_kernel::Result;
use serde::{Deserialize, Serialize};

use super::commands::Value;
use super::registry::{Key, LabelId, Use};
use super::store::{Generation, WORLD};
use super::{Bundle, Component, World};
use crate::model::bookkeeping::ClockWord;

/// The events of one type that are waiting, in order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Channel {
    pub count: usize,
    pub words: Vec<u32>,
    /// For each system that receives them, how many it has seen.
    pub seen: BTreeMap<String, usize>,
    #[serde(skip)]
    pub latest: Generation,
}

impl Channel {
    pub fn push(&mut self, count: usize, words: &[u32]) {
        self.count += count;
        self.words.extend_from_slice(words);
    }

    /// Those from one on.
    pub fn typed<E: Component>(&self, first: usize) -> impl Iterator<Item = E> {
        let each = self.words.len().checked_div(self.count).unwrap_or(0);
        (first..self.count)
            .map(move |at| Value { words: &self.words[at * each..][..each], object: None }.typed())
    }

    /// Drops those that all have seen.
    pub fn trim(&mut self) {
        let seen = self.seen.values().copied().min().unwrap_or(self.count);
        self.words.drain(..(self.words.len() * seen).checked_div(self.count).unwrap_or(0));
        self.count -= seen;
        self.seen.values_mut().for_each(|own| *own -= seen);
    }
}

impl World {
    /// Sends an event, which systems receive in the next tick.
    pub fn emit(&mut self, event: impl Bundle) -> Result<()> {
        self.command(|commands| _ = commands.emit(event)).map(drop)
    }

    /// Keeps every event of a type from now on, until [`World::take_events`] takes it.
    pub fn listen<E: Component>(&mut self) -> Result<()> {
        let label = self.employed(&Key::of::<E>(), Use::Event)?;
        self.outbox.entry(label).or_default();
        Ok(())
    }

    /// The events of a type since the last call, from committed ticks, each once and in order.
    /// It also begins to listen.
    pub fn take_events<E: Component>(&mut self) -> Result<Vec<E>> {
        let label = self.employed(&Key::of::<E>(), Use::Event)?;
        Ok(std::mem::take(self.outbox.entry(label).or_default()).typed(0).collect())
    }

    /// `winds` is false for a kernel's events, which have wound their clocks themselves.
    pub(super) fn deliver(
        &mut self,
        label: LabelId,
        count: usize,
        words: &[u32],
        winds: bool,
    ) -> Result<()> {
        if let Some(channel) = self.store.channels.get_mut(&label) {
            channel.push(count, words);
            channel.latest = self.store.now;
        }
        if self.outbox.contains_key(&label) && !self.is_replay {
            let outbox = if self.is_ticking { &mut self.uncommitted } else { &mut self.outbox };
            outbox.entry(label).or_default().push(count, words);
        }
        let Some(model) = self
            .model
            .clone()
            .filter(|model| winds && !model.declarations().manifest.clocks.is_empty())
        else {
            return Ok(());
        };
        for (name, clock) in &model.declarations().manifest.clocks {
            if clock.on.iter().any(|event| event.get_ref() == self.registry[label].name()) {
                self.fetch_row(WORLD, 0)?;
                let wound = self.store.tables[WORLD].extra(&ClockWord::Wound.of(name.get_ref()));
                self.store.set_word(wound.expect("each clock has one"), 1);
            }
        }
        Ok(())
    }
}
