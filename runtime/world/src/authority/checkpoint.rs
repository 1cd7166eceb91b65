//! A copy of a batch's worlds, in the host's memory, from which a replay can begin.

use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::Result;

use super::batch::Batch;
use super::journal::Setting;
use crate::executor::State;
use crate::snapshot::PackedStates;

pub(super) struct Checkpoint {
    /// What the worlds were running with.
    pub setting: Arc<Setting>,
    /// Each holds the next few worlds. Those that were set up afresh need no copy, and have none.
    pub parts: Vec<PackedStates>,
}

impl Checkpoint {
    pub fn of(batch: &mut Batch, worlds: usize, setting: &Arc<Setting>) -> Result<Self> {
        let (mut parts, mut next) = (Vec::new(), 0);
        while next < worlds {
            let some = batch.readable_from(next);
            next = some.end;
            parts.push(PackedStates::new(&batch.executor.read(some)?)?);
        }
        Ok(Self { setting: setting.clone(), parts })
    }

    /// The states of some worlds, unless they have yet to be set up.
    pub fn states(&self, worlds: &Range<usize>) -> Result<Option<Vec<State<'static>>>> {
        if self.parts.is_empty() {
            return Ok(None);
        }
        let (mut states, mut first) = (Vec::with_capacity(worlds.len()), 0);
        for part in &self.parts {
            if first < worlds.end && worlds.start < first + part.worlds() {
                let numbered = (first..).zip(part.unpack()?);
                states.extend(numbered.filter(|(at, _)| worlds.contains(at)).map(|(_, own)| own));
            }
            first += part.worlds();
        }
        Ok(Some(states))
    }
}
