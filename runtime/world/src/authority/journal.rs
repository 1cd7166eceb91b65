//! What the host has changed between ticks. With a checkpoint, it is all that a replay needs.

use std::sync::Arc;

use crate::compiled::Model;
use crate::model::Starts;

/// The model and the starts with which the worlds run from a tick on.
pub(super) struct Setting {
    pub tick: u32,
    pub model: Model,
    pub starts: Starts,
    /// Whether it brought another model in. Its starts then follow from those before it.
    pub is_reload: bool,
    /// Its place in the journal.
    place: usize,
}

/// The settings, in the order in which they came into force. It is never empty.
#[derive(Clone)]
pub(super) struct Journal(Vec<Arc<Setting>>);

impl Journal {
    pub fn new(tick: u32, model: Model, starts: Starts) -> Self {
        Self(vec![Setting { tick, model, starts, is_reload: false, place: 0 }.into()])
    }

    /// The setting with which the worlds go on.
    pub fn latest(&self) -> &Arc<Setting> {
        &self.0[self.0.len() - 1]
    }

    /// The setting that replaces one, if any does.
    pub fn after(&self, setting: &Arc<Setting>) -> Option<&Arc<Setting>> {
        let own = &self.0[setting.place];
        if Arc::ptr_eq(own, setting) { self.0.get(setting.place + 1) } else { Some(own) }
    }

    /// Notes new starts at the latest tick. Those that no tick has run with are forgotten.
    pub fn record_starts(&mut self, tick: u32, starts: Starts) {
        let model = self.latest().model.clone();
        self.0.pop_if(|last| last.tick == tick && !last.is_reload);
        self.0.push(Setting { tick, model, starts, is_reload: false, place: self.0.len() }.into());
    }

    /// Notes a new model at the latest tick.
    pub fn record_reload(&mut self, tick: u32, model: Model, starts: Starts) {
        self.0.push(Setting { tick, model, starts, is_reload: true, place: self.0.len() }.into());
    }

    pub fn forget_after(&mut self, tick: u32) {
        self.0.retain(|setting| setting.tick <= tick);
    }
}
