//! Runs one plan on the GPU and on the reference, and compares all that they say.

use std::sync::Arc;

use myriad_gpu::Gpu;
use myriad_world::Reference;
use myriad_world::executor::{Backend, Executor, Founding, Lease, Report, Room, State, Status};
use myriad_world::plan::Plan;

pub struct Twin {
    pub gpu: Box<dyn Executor>,
    reference: Box<dyn Executor>,
    plan: Arc<Plan>,
    rooms: Vec<Room>,
    faulted: Vec<bool>,
    /// How many times a world has paused.
    pub pauses: usize,
}

impl Twin {
    pub fn start(gpu: &Gpu, plan: &Arc<Plan>, worlds: &[Founding]) -> Self {
        Self {
            gpu: gpu.start(plan.clone(), worlds).unwrap(),
            reference: Reference.start(plan.clone(), worlds).unwrap(),
            plan: plan.clone(),
            rooms: worlds.iter().map(|world| world.room.clone()).collect(),
            faulted: vec![false; worlds.len()],
            pauses: 0,
        }
    }

    pub fn load(&mut self, world: usize, state: &State) {
        self.gpu.load(world, state).unwrap();
        self.reference.load(world, state).unwrap();
    }

    /// Serves a lease to its end, and gives each world's reports joined together. A paused world
    /// gets exactly the room that it asks for, so that it soon pauses again.
    pub fn run(&mut self, lease: Lease) -> Vec<Report> {
        let mut joined = vec![Report::default(); self.rooms.len()];
        loop {
            let (actual, expected) =
                (self.gpu.run(lease).unwrap(), self.reference.run(lease).unwrap());
            assert_eq!(actual.len(), expected.len());
            let mut grown = Vec::new();
            for (world, (actual, expected)) in actual.into_iter().zip(expected).enumerate() {
                assert_eq!(actual.status, expected.status, "world {world}");
                assert_eq!(actual.tick, expected.tick, "world {world}");
                assert_eq!(actual.receipts, expected.receipts, "world {world}");
                assert_eq!(actual.readings, expected.readings, "world {world}");
                assert!(actual.events == expected.events, "world {world}: the events differ");
                self.faulted[world] = actual.status == Status::Faulted;
                assert!(self.faulted[world] || actual.books == expected.books, "world {world}");
                if let Status::Paused(needs) = &actual.status {
                    for (pool, size) in needs {
                        *self.rooms[world].pool(*pool) = u32::try_from(*size).unwrap();
                    }
                    grown.push((world, self.rooms[world].clone()));
                }
                let Report { mut receipts, mut readings, mut events, .. } =
                    std::mem::take(&mut joined[world]);
                receipts.extend(&actual.receipts);
                readings.extend(&actual.readings);
                events.extend(&actual.events);
                joined[world] = Report { receipts, readings, events, ..actual };
            }
            if grown.is_empty() {
                return joined;
            }
            self.pauses += grown.len();
            self.gpu.grow(&grown).unwrap();
            self.reference.grow(&grown).unwrap();
        }
    }

    /// Runs measured ticks, and compares the states.
    pub fn advance(&mut self, until: u32) -> Vec<Report> {
        let reports = self.run(Lease::Ticks { until, measured: true });
        self.compare(0..self.rooms.len());
        reports
    }

    pub fn compare(&mut self, worlds: std::ops::Range<usize>) {
        let actual = self.gpu.read(worlds.clone()).unwrap();
        let expected = self.reference.read(worlds.clone()).unwrap();
        assert_eq!(actual.len(), expected.len());
        for (world, (actual, expected)) in worlds.zip(actual.iter().zip(&expected)) {
            if !self.faulted[world] {
                assert_same_state(&self.plan, world, actual, expected);
            }
        }
    }
}

/// Names the first word that differs, where `assert_eq!` would print every column.
pub fn assert_same_state(plan: &Plan, world: usize, actual: &State, expected: &State) {
    assert_eq!((actual.tick, &actual.books), (expected.tick, &expected.books), "world {world}");
    for (table, (actual, expected)) in
        plan.tables.iter().zip(actual.tables.iter().zip(&expected.tables))
    {
        for (column, (actual, expected)) in table.columns.iter().zip(actual.iter().zip(expected)) {
            if let Some(row) = actual.iter().zip(expected.iter()).position(|(a, b)| a != b) {
                let (name, actual, expected) = (&table.name, actual[row], expected[row]);
                panic!("world {world}, {name}.{column}, row {row}: {actual:#x}, not {expected:#x}");
            }
        }
    }
    assert!(actual == expected, "world {world}: the free lists or the shapes differ");
}
