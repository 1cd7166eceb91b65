//! Times a `World`'s operations beside `bevy_ecs` and `hecs`, on one thread.

mod bevy;
mod digest;
mod hecs;
mod ours;

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use myriad::prelude::{Component, Vec2};
use myriad::{Device, Options, Runtime};

const SIZES: [usize; 2] = [10_000, 1_000_000];
/// How often a round goes through the rows. The first time, they may not be in the caches.
const SWEEPS: usize = 20;
const TOP_SPEED: f32 = 3.0;
const STEP: f32 = 1.0 / 64.0;

#[derive(Component, Clone, Copy)]
struct Position(Vec2);

#[derive(Component, Clone, Copy)]
struct Velocity(Vec2);

#[derive(Component, Clone, Copy)]
struct Heat(f32);

fn body(at: usize) -> (Position, Velocity) {
    (Position(Vec2::new(at as f32, 0.0)), Velocity(Vec2::new(1.0, (at % 7) as f32)))
}

/// Where a body is after a step. A limit on its speed adds a square root and a division.
#[inline(always)]
fn moved<const IS_LIMITED: bool>(position: Vec2, velocity: Vec2) -> Vec2 {
    let scale = if IS_LIMITED { (TOP_SPEED / velocity.length()).min(1.0) } else { 1.0 };
    position + velocity * (scale * STEP)
}

/// One ECS, used in one way.
trait Subject {
    type Id: Copy;

    fn new(runtime: &Runtime) -> Self;
    fn spawn_all(&mut self, count: usize) -> Vec<Self::Id>;
    fn spawn(&mut self, at: usize) -> Self::Id;
    fn spawn_by_command(&mut self, count: usize) -> Vec<Self::Id>;
    fn move_each(&mut self);
    fn despawn_all(&mut self, ids: &[Self::Id]);
    fn heat_all(&mut self, ids: &[Self::Id]);
    fn cool_all(&mut self, ids: &[Self::Id]);
    fn get(&mut self, id: Self::Id) -> Position;
    fn set(&mut self, id: Self::Id, position: Position);
    /// Has every body take `times` steps.
    fn sweep<const IS_LIMITED: bool>(&mut self, times: usize);
    /// The same, as a system of a schedule if it has one.
    fn tick<const IS_LIMITED: bool>(&mut self, times: usize) {
        self.sweep::<IS_LIMITED>(times);
    }
}

#[derive(Clone, Copy)]
enum Work {
    BulkSpawn,
    BulkDespawn,
    AddAndRemove,
    Sweep,
    Tick,
    LimitedSweep,
    LimitedTick,
    Each,
    Commands,
    Get,
    Set,
    Spawn,
}

const ROWS: [(Work, &str, &str); 12] = [
    (Work::BulkSpawn, "Bulk spawn", "2x"),
    (Work::BulkDespawn, "Bulk despawn", "2x"),
    (Work::AddAndRemove, "Add, then remove", "2x"),
    (Work::Tick, "Chunks: move, in a system", "1x"),
    (Work::Sweep, "Chunks: move, in a query", "1x"),
    (Work::LimitedTick, "Chunks: limit and move, in a system", "1x"),
    (Work::LimitedSweep, "Chunks: limit and move, in a query", "1x"),
    (Work::Each, "Each entity: move, in a query", ""),
    (Work::Commands, "Spawn by command", ""),
    (Work::Get, "Get one", "0.7x"),
    (Work::Set, "Set one", "0.7x"),
    (Work::Spawn, "Spawn one", "0.7x"),
];

/// The nanoseconds for each entity, and a sum of positions on which all must agree.
fn round<S: Subject>(runtime: &Runtime, work: Work, order: &[usize]) -> (f64, f64) {
    let (mut subject, count) = (S::new(runtime), order.len());
    let is_empty = matches!(work, Work::BulkSpawn | Work::Spawn | Work::Commands);
    let mut ids = if is_empty { Vec::new() } else { subject.spawn_all(count) };
    let mut shuffled: Vec<S::Id> = order.iter().filter_map(|at| ids.get(*at).copied()).collect();
    match work {
        Work::Tick => subject.tick::<false>(1),
        Work::LimitedTick => subject.tick::<true>(1),
        // In the order of their rows, as a query would have found them.
        Work::BulkDespawn => {
            let (dead, living) = (0..count).partition::<Vec<_>, _>(|at| order[*at] < count / 2);
            [shuffled, ids] = [dead, living].map(|own| own.iter().map(|at| ids[*at]).collect());
        }
        _ => {}
    }
    let operations = match work {
        Work::Sweep | Work::Tick | Work::LimitedSweep | Work::LimitedTick | Work::Each => {
            count * SWEEPS
        }
        Work::BulkDespawn => shuffled.len(),
        _ => count,
    };
    let began = Instant::now();
    match work {
        Work::BulkSpawn => ids = subject.spawn_all(count),
        Work::Spawn => ids = (0..count).map(|at| subject.spawn(at)).collect(),
        Work::BulkDespawn => subject.despawn_all(&shuffled),
        Work::AddAndRemove => {
            subject.heat_all(&ids);
            subject.cool_all(&ids);
        }
        Work::Sweep => subject.sweep::<false>(SWEEPS),
        Work::Tick => subject.tick::<false>(SWEEPS),
        Work::LimitedSweep => subject.sweep::<true>(SWEEPS),
        Work::LimitedTick => subject.tick::<true>(SWEEPS),
        Work::Each => (0..SWEEPS).for_each(|_| subject.move_each()),
        Work::Commands => ids = subject.spawn_by_command(count),
        Work::Get => _ = black_box(shuffled.iter().map(|id| subject.get(*id).0).sum::<Vec2>()),
        Work::Set => shuffled.iter().enumerate().for_each(|(at, id)| subject.set(*id, body(at).0)),
    }
    let nanoseconds = began.elapsed().as_secs_f64() * 1e9 / operations as f64;
    (nanoseconds, ids.iter().map(|id| f64::from(subject.get(*id).0.element_sum())).sum())
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

fn main() -> Result<(), Box<dyn Error>> {
    let filter = std::env::args().nth(1).unwrap_or_default().to_lowercase();
    if filter == "digest" {
        return digest::print(&Runtime::open(&Device::Cpu.into())?);
    }
    let runtime = Runtime::open(&Options { threads: Some(1), ..Device::Cpu.into() })?;
    println!("| Work | Entities | Myriad, ns | bevy, ns | hecs, ns | Ratio | Target |");
    println!("|---|---|---|---|---|---|---|");
    for (work, title, target) in ROWS {
        for count in SIZES.into_iter().filter(|_| title.to_lowercase().contains(&filter)) {
            let mut order = Vec::from_iter(0..count);
            fastrand::Rng::with_seed(1).shuffle(&mut order);
            let contenders = [
                round::<ours::Ours>,
                round::<bevy::Bevy<bevy::TableHeat>>,
                round::<bevy::Bevy<bevy::SparseHeat>>,
                round::<hecs::Hecs<false>>,
                round::<hecs::Hecs<true>>,
            ];
            let mut times = contenders.map(|_| Vec::new());
            for _ in 0..(2_000_000 / count).max(7) {
                let results = contenders.map(|round| round(&runtime, work, &order));
                if results.iter().any(|(_, sum)| *sum != results[0].1) {
                    return Err(format!("the worlds differ after `{title}`: {results:?}").into());
                }
                times.iter_mut().zip(results).for_each(|(own, (time, _))| own.push(time));
            }
            let [ours, a, b, c, d] = times.map(median);
            let (bevy, hecs) = (a.min(b), c.min(d));
            let ratio = bevy.min(hecs) / ours;
            println!(
                "| {title} | {count} | {ours:.2} | {bevy:.2} | {hecs:.2} | {ratio:.2}x | {target} |"
            );
        }
    }
    Ok(())
}
