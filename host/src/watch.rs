//! Shows how far a sweep has got, and stops it on a signal.

use std::time::Duration;

use indicatif::ProgressBar;
use myriad::experiment::Watcher;
use myriad::{Code, Error, Result};

use crate::{signals, terminal};

pub struct Watch {
    bar: ProgressBar,
    checkpoint_interval: Duration,
}

impl Watch {
    pub fn begin(checkpoint_interval: Duration) -> Result<Self> {
        signals::listen()?;
        Ok(Self { bar: terminal::progress_of_runs(), checkpoint_interval })
    }

    pub fn interruption(&self, of: &str) -> Error {
        let (ended, all) = (self.bar.position(), self.bar.length().unwrap_or_default());
        Error::new(Code::Interrupted, format!("a signal stopped {of} after {ended} of {all} runs"))
    }
}

impl Watcher for Watch {
    fn progress(&mut self, ended: u64, all: u64) -> bool {
        self.bar.set_length(all);
        self.bar.set_position(ended);
        signals::received().is_none()
    }

    fn notice(&mut self, text: &str) {
        self.bar.suspend(|| terminal::notice(text));
    }

    fn checkpoint_interval(&self) -> Duration {
        self.checkpoint_interval
    }
}
