//! Hands tasks to the threads of the current pool.
//!
//! A step often takes no longer than it takes to wake a thread. So while a tick lasts, threads wait
//! for each other awake, and each keeps to the same part of a table, which stays in its cache.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

/// After waiting this long a thread offers its core, which the one it waits for may need.
const LONGEST_SPIN: Duration = Duration::from_micros(100);
/// A thread that has had no work for this long may sleep after all.
const LONGEST_WATCH: Duration = Duration::from_micros(500);

/// Calls `work` with each task, on up to `threads` threads. Each has a pile of consecutive tasks,
/// and when that is done takes from the far ends of the others.
pub fn share<T: Send>(threads: usize, tasks: Vec<T>, work: impl Fn(T) + Sync) {
    let (count, mut tasks) = (tasks.len(), tasks.into_iter());
    let hands = threads.min(count);
    if hands <= 1 {
        return tasks.for_each(work);
    }
    let size = |pile: usize| (pile + 1) * count / hands - pile * count / hands;
    let piles: Vec<Mutex<VecDeque<T>>> =
        (0..hands).map(|pile| Mutex::new(tasks.by_ref().take(size(pile)).collect())).collect();
    let help = || {
        let own = rayon::current_thread_index().unwrap_or(0) % hands;
        for pile in (own..hands).chain(0..own) {
            let take = || {
                let mut tasks = piles[pile].lock().unwrap_or_else(PoisonError::into_inner);
                if pile == own { tasks.pop_front() } else { tasks.pop_back() }
            };
            std::iter::from_fn(take).for_each(&work);
        }
    };
    // Each helper holds this while it works, and lets go even if it panics.
    let at_work = RwLock::new(());
    rayon::in_place_scope(|scope| {
        for _ in 1..hands {
            scope.spawn(|_| {
                let _held = at_work.read();
                help();
            });
        }
        help();
        let since = Instant::now();
        while at_work.try_write().is_err() && linger(since) {}
    });
}

/// Waits a moment. Gives whether a wait that began at `since` should still go on awake.
fn linger(since: Instant) -> bool {
    let waited = since.elapsed();
    if waited < LONGEST_SPIN {
        std::hint::spin_loop()
    } else {
        thread::yield_now()
    }
    waited < LONGEST_WATCH
}

/// While this lasts, the pool's other threads look for work and do not sleep.
pub struct Watch {
    _alive: Arc<()>,
}

impl Watch {
    pub fn begin() -> Self {
        let (alive, caller) = (Arc::new(()), thread::current().id());
        let watch = Arc::downgrade(&alive);
        rayon::spawn_broadcast(move |_| {
            let mut since = Instant::now();
            let is_wanted = || watch.strong_count() > 0 && thread::current().id() != caller;
            // Asking last keeps the next tick's watch from starting inside this one.
            while linger(since) && is_wanted() {
                if rayon::yield_now() == Some(rayon::Yield::Executed) {
                    since = Instant::now();
                }
            }
        });
        // The caller's own copy would otherwise stay queued, and one more with each tick.
        rayon::yield_local();
        Self { _alive: alive }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    fn pool() -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap()
    }

    #[test]
    fn each_task_runs_once_with_or_without_a_watch() {
        pool().install(|| {
            for count in 0..40 {
                let _watch = (count % 2 == 0).then(Watch::begin);
                let mut runs = vec![0; count];
                share(3, runs.iter_mut().collect(), |runs| *runs += 1);
                assert_eq!(runs, vec![1; count]);
            }
        });
    }

    #[test]
    fn a_panic_in_a_task_reaches_the_caller() {
        let fail = || share(3, (0..9).collect(), |task| assert_ne!(task, 8));
        assert!(catch_unwind(AssertUnwindSafe(|| pool().install(fail))).is_err());
    }
}
