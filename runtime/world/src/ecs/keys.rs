//! The idempotency keys of the commands that have been applied.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::store::Generation;

/// How many ticks a command's idempotency key is remembered for.
pub const KEY_TICKS: u32 = 100_000;

#[derive(Default)]
pub(crate) struct Keys {
    /// The oldest first, each with its tick and generation.
    used: VecDeque<(u32, Generation, Arc<str>)>,
    known: HashSet<Arc<str>>,
    pub latest: Generation,
}

impl Keys {
    /// Whether a key has been used within [`KEY_TICKS`] of `tick`.
    pub fn is_used(&mut self, key: &str, tick: u32) -> bool {
        self.expire(tick);
        self.known.contains(key)
    }

    pub fn remember(&mut self, tick: u32, key: &str, now: Generation) {
        if !self.is_used(key, tick) {
            let key: Arc<str> = key.into();
            self.known.insert(key.clone());
            self.used.push_back((tick, now, key));
            self.latest = now;
        }
    }

    /// Each with its tick, the oldest first.
    pub fn used_since(&self, since: Generation) -> Vec<(u32, String)> {
        let first = self.used.partition_point(|(_, generation, _)| *generation <= since);
        self.used.range(first..).map(|(tick, _, key)| (*tick, key.to_string())).collect()
    }

    fn expire(&mut self, tick: u32) {
        while let Some((.., key)) = self.used.pop_front_if(|(used, ..)| tick - *used >= KEY_TICKS) {
            self.known.remove(&key);
        }
    }
}
