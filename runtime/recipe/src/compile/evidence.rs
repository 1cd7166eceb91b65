//! What a compile did.

use std::time::Duration;

use crate::{Change, Digest};

/// How a compile ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// Its plan is now the last good one.
    Published,
    /// A node or the link was refused.
    #[default]
    Failed,
    /// It was cancelled.
    Cancelled,
}

/// What a compile did. All but the times follows from the graphs that its audience has seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence {
    /// How it ended.
    pub outcome: Outcome,
    /// The root digest of the view.
    pub source: Digest,
    /// The digest of the plan, if it was published.
    pub plan: Option<Digest>,
    /// How the view differs from the last good plan's, if there was one.
    pub change: Option<Change>,
    /// How many nodes the view has.
    pub nodes: usize,
    /// How many fragments the adapter built.
    pub built: usize,
    /// How many nodes it refused.
    pub failed: usize,
    /// How many fragments the published plan took from the last one.
    pub reused: usize,
    /// For each ready set that had work, how many nodes could be compiled at once.
    pub ready_widths: Vec<usize>,
    /// The time taken to build fragments, and to find which.
    pub build_time: Duration,
    /// The time taken to link them.
    pub link_time: Duration,
}

impl Evidence {
    pub(super) fn count_ready_set(&mut self, built: usize, failed: usize) {
        self.built += built;
        self.failed += failed;
        if built + failed > 0 {
            self.ready_widths.push(built + failed);
        }
    }

    /// The same, less what differs from run to run.
    pub fn without_times(&self) -> Self {
        Self { build_time: Duration::ZERO, link_time: Duration::ZERO, ..self.clone() }
    }
}
