//! Ctrl-C and SIGTERM ask a run to stop at the end of a tick.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use myriad::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// `timeout` and batch systems send one request as two signals, so a second counts only after this.
const ECHO: Duration = Duration::from_millis(500);

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on a first signal is only noted. A later one ends the program at once.
pub fn listen() -> Result<()> {
    let is_impatient = Arc::new(AtomicBool::new(false));
    let listening = [SIGINT, SIGTERM].into_iter().try_for_each(|signal| {
        flag::register_conditional_default(signal, is_impatient.clone())?;
        flag::register_usize(signal, RECEIVED.clone(), signal as usize).map(drop)
    });
    let watch = move || {
        while received().is_none() {
            thread::sleep(ECHO);
        }
        thread::sleep(ECHO);
        is_impatient.store(true, Ordering::Relaxed);
    };
    let watching = listening.and_then(|()| thread::Builder::new().spawn(watch));
    watching.map(drop).map_err(|error| Error::internal(format!("cannot catch signals: {error}")))
}

/// The number of the signal that has asked to stop.
pub fn received() -> Option<u8> {
    Some(RECEIVED.load(Ordering::Relaxed) as u8).filter(|signal| *signal != 0)
}
