//! Hands tasks to the threads of the current pool.
//!
//! A step often takes no longer than it takes to wake a thread. So while a tick lasts, threads wait
//! for each other awake, and each keeps to the same part of a table, which stays in its cache.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread;
use std::time::{Duration, Instant};

/// After waiting this long a thread offers its core, which the one it waits for may need.
const LONGEST_SPIN: Duration = Duration::from_micros(100);
/// A thread that has had no work for this long may sleep after all.
const LONGEST_WATCH: Duration = Duration::from_micros(500);

/// Taking tasks makes a core finish all its stores first, so they are taken several at a time.
const MOST_TAKEN: usize = 16;

/// Some consecutive tasks that no thread has taken, in lines of the cache of their own.
#[repr(align(128))]
struct Pile<'a, T>(Mutex<&'a mut [Option<T>]>);

impl<'a, T> Pile<'a, T> {
    /// Takes fewer as fewer are left, so that the threads finish together.
    fn take(&self, from_front: bool) -> Option<&'a mut [Option<T>]> {
        let mut left = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let count = (left.len() / 4).clamp(1, MOST_TAKEN);
        let kept = left.len().checked_sub(count)?;
        if from_front { left.split_off_mut(..count) } else { left.split_off_mut(kept..) }
    }
}

/// Calls `work` with each task, on up to `threads` threads. Each has a pile of consecutive tasks,
/// and when that is done takes from the far ends of the others.
pub fn share<T: Send>(threads: usize, tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
    let mut tasks = Vec::from_iter(tasks.map(Some));
    let (count, hands) = (tasks.len(), threads.min(tasks.len()));
    if hands <= 1 {
        return tasks.into_iter().flatten().for_each(work);
    }
    let mut left = &mut tasks[..];
    let piles = Vec::from_iter((0..hands).map(|pile| {
        let size = (pile + 1) * count / hands - pile * count / hands;
        Pile(Mutex::new(left.split_off_mut(..size).expect("the sizes add up")))
    }));
    let help = || {
        let own = rayon::current_thread_index().unwrap_or(0) % hands;
        for pile in (own..hands).chain(0..own) {
            let taken = std::iter::from_fn(|| piles[pile].take(pile == own));
            taken.flatten().filter_map(Option::take).for_each(&work);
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
                share(3, runs.iter_mut(), |runs| *runs += 1);
                assert_eq!(runs, vec![1; count]);
            }
        });
    }

    #[test]
    fn a_panic_in_a_task_reaches_the_caller() {
        let fail = || share(3, 0..9, |task| assert_ne!(task, 8));
        assert!(catch_unwind(AssertUnwindSafe(|| pool().install(fail))).is_err());
    }
}
