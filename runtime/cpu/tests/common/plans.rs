//! Builds plans by hand, and runs them in lockstep.

use myriad_kernel::ir::{Builder, Profile, TableId};
use myriad_world::executor::{Backend, Founding, Lease, Receipt, Room, State, Status};
use myriad_world::plan::{Pass, Plan, Queue, Step, Table};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Lockstep;

pub const FIRST: TableId = TableId(1);
pub const SECOND: TableId = TableId(2);

pub fn config(cases: u32) -> Config {
    let seeded = Config { rng_seed: RngSeed::Fixed(1), ..Config::default() };
    Config { cases, failure_persistence: None, max_shrink_iters: 50, ..seeded }
}

pub fn table(holds_entities: bool, state_columns: usize, scratch: usize) -> Table {
    let columns = vec![String::new(); state_columns + scratch];
    Table { name: String::new(), holds_entities, columns, state_columns, ..Table::default() }
}

pub fn plan(tables: impl IntoIterator<Item = Table>, queues: Vec<Queue>, tick: Vec<Step>) -> Plan {
    Plan {
        profile: Profile::Strict,
        tables: [table(false, 0, 0)].into_iter().chain(tables).collect(),
        queues,
        constants: 5,
        setup: Vec::new(),
        tick,
        measure: Vec::new(),
        readings: Vec::new(),
        stop: None,
    }
}

pub fn pass(table: TableId, build: impl FnOnce(&mut Builder)) -> Step {
    let mut builder = Builder::new(Profile::Strict);
    build(&mut builder);
    Step::Pass(Pass { labels: Vec::new(), table, kernel: builder.finish(), outputs: Vec::new() })
}

/// A permutation of the words that looks random.
pub fn scramble(word: u32) -> u32 {
    let mixed = word.wrapping_mul(0x9e37_79b1);
    (mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b)
}

/// Runs from a state, granting at each pause exactly what is needed.
pub fn run(plan: Plan, constants: Vec<u32>, state: &State, ticks: u32) -> Vec<Receipt> {
    let books = state.books.clone();
    let records = vec![0; plan.queues.len()];
    let mut room = Room { rows: books.rows.clone(), records, free: books.free };
    let founding = Founding { constants, books, room: room.clone() };
    let mut executor = Lockstep.start(plan.into(), &[founding]).unwrap();
    executor.load(0, state).unwrap();
    let mut receipts = Vec::new();
    for until in 1..=ticks {
        loop {
            let report =
                executor.run(Lease::Ticks { until, measured: until % 2 == 1 }).unwrap().remove(0);
            receipts.extend(report.receipts);
            let Status::Paused(needs) = report.status else {
                assert_ne!(report.status, Status::Faulted);
                break;
            };
            needs.into_iter().for_each(|(pool, size)| *room.pool(pool) = size as u32);
            executor.grow(&[(0, room.clone())]).unwrap();
        }
    }
    receipts
}

pub fn rows() -> impl Strategy<Value = u32> {
    prop_oneof![0..3u32, 14..70u32, 0..2500u32]
}
