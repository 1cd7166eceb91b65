//! Runs the CPU executor in step with the reference, and compares all that either shows.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod models;
pub mod plans;

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use myriad_cpu::{Cpu, CpuOptions, Lanes};
use myriad_kernel::Result;
use myriad_world::Reference;
use myriad_world::executor::{Backend, Executor, Founding, Lease, Report, Room, State, Status};
use myriad_world::plan::Plan;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// A way to set the CPU up.
pub struct Rig {
    name: String,
    cpu: Cpu,
    pool: Arc<ThreadPool>,
}

/// Each kind of lanes, chunk size and thread count is in at least one.
pub static RIGS: LazyLock<Vec<Rig>> = LazyLock::new(|| {
    let usual =
        [(1, None), (2, None), (1, Some(64)), (2, Some(16)), (3, Some(64)), (3, Some(1024))];
    let usual = usual.map(|(threads, chunk_rows)| Rig::new(threads, chunk_rows, None));
    let others = Lanes::supported().skip(1).map(|lanes| Rig::new(2, Some(256), Some(lanes)));
    usual.into_iter().chain(others).collect()
});

impl Rig {
    fn new(threads: usize, chunk_rows: Option<u32>, lanes: Option<Lanes>) -> Self {
        let cache = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(64 << 20).build();
        Self {
            name: format!("{threads} threads, chunks of {chunk_rows:?}, lanes {lanes:?}"),
            cpu: Cpu::new(CpuOptions { chunk_rows, lanes, cache }).unwrap(),
            pool: Arc::new(pool.unwrap()),
        }
    }
}

/// A device that is the reference and all of [`RIGS`] at once. It panics where they differ.
pub struct Lockstep;

struct Executors {
    reference: Box<dyn Executor>,
    cpus: Vec<Box<dyn Executor>>,
}

impl Backend for Lockstep {
    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64 {
        RIGS[0].cpu.bytes(plan, room)
    }

    fn start(&self, plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>> {
        let cpus = RIGS.iter().map(|rig| rig.cpu.start(plan.clone(), worlds));
        let cpus = cpus.collect::<Result<_>>()?;
        Ok(Box::new(Executors { reference: Reference.start(plan, worlds)?, cpus }))
    }
}

impl Executors {
    fn all(&mut self) -> impl Iterator<Item = &mut Box<dyn Executor>> {
        self.cpus.iter_mut().chain([&mut self.reference])
    }
}

impl Executor for Executors {
    fn grow(&mut self, rooms: &[(usize, Room)]) -> Result<()> {
        self.all().try_for_each(|executor| executor.grow(rooms))
    }

    fn run(&mut self, lease: Lease) -> Result<Vec<Report>> {
        let wanted = self.reference.run(lease)?;
        for (cpu, Rig { name, pool, .. }) in self.cpus.iter_mut().zip(RIGS.iter()) {
            let got = myriad_world::PerWorld::new(pool.install(|| cpu.run(lease))?, wanted.len());
            for (world, (got, wanted)) in got.iter().zip(&wanted).enumerate() {
                let context = format!("world {world}, {lease:?}, {name}");
                assert_eq!((&got.status, got.tick), (&wanted.status, wanted.tick), "{context}");
                assert_eq!(got.receipts, wanted.receipts, "{context}");
                assert_eq!(got.readings, wanted.readings, "{context}");
                assert_eq!(got.events, wanted.events, "{context}");
                assert!(got.status == Status::Faulted || got.books == wanted.books, "{context}");
                if matches!(got.status, Status::Finished | Status::Stopped) {
                    let one = world..world + 1;
                    let same = cpu.read(one.clone())? == self.reference.read(one)?;
                    assert!(same, "the states differ: {context}");
                }
            }
        }
        Ok(wanted)
    }

    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>> {
        self.cpus[0].read(worlds)
    }

    fn load(&mut self, world: usize, state: &State) -> Result<()> {
        self.all().try_for_each(|executor| executor.load(world, state))
    }
}
