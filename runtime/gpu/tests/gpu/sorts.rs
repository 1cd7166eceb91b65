//! Derived tables, sorts and running totals equal the reference's, however the keys are spread.

use std::sync::Arc;

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Input, Op, TableId};
use myriad_world::executor::{Founding, Lease};
use myriad_world::plan::{
    Output, Plan, Reduction, Resize, Scan, Size, Sort, SortSource, Step, WORLD_TABLE,
};
use proptest::prelude::*;

use crate::plans::{Spell, derived_table, empty_plan, founding, pass, table};
use crate::support::{gpu, seeded, sized};
use crate::twin::Twin;

/// Each has two keys, a payload, and a running total of it.
const SOURCES: [TableId; 2] = [TableId(1), TableId(2)];
const PAYLOAD: u32 = 2;
const BUCKETS: TableId = TableId(3);
const SORTED: TableId = TableId(4);
/// The constants after the seed.
const KEYS: u32 = 1;
const SHIFT: u32 = 2;

/// The sorted table has no state, so a sum that depends on each of its words and rows stands for it.
fn sorting(sources: &[(usize, u32)], shifts: bool) -> Arc<Plan> {
    let kept = [("world", 4), ("ants", 5), ("bees", 5), ("buckets", 1)];
    let mut tables = Vec::from(kept.map(|(name, state)| table(name, false, state, 0)));
    tables.push(derived_table("sorted", 2));
    let mut plan = empty_plan(tables, 3);
    for table in SOURCES {
        plan.tick.push(pass(table, &[], |kernel| {
            let keys = kernel.input(Input::Constant(KEYS));
            let [first, second, payload] = [1, 2, 3].map(|salt| kernel.noise(10 * table.0 + salt));
            for (column, noise) in [(0, first), (1, second)] {
                let key = kernel.binary(Binary::MulHigh, noise, keys);
                kernel.store(column, key);
            }
            kernel.store(PAYLOAD, payload);
        }));
    }
    let source = |&(table, key): &(usize, u32)| SortSource {
        table: SOURCES[table],
        key: ColumnId(key),
        columns: vec![ColumnId(PAYLOAD), ColumnId(key)],
    };
    let size = Size::Rows(sources.iter().map(|(table, _)| SOURCES[*table]).collect());
    let sum = Output { reduction: Reduction::SumWords, column: ColumnId(0) };
    let [terms, low, high] = [PAYLOAD, 3, 4].map(ColumnId);
    plan.tick.extend([
        Step::Resize(Resize { table: SORTED, size }),
        Step::Sort(Sort {
            needed_every: 1,
            sources: sources.iter().map(source).collect(),
            target: SORTED,
            columns: vec![ColumnId(1), ColumnId(0)],
            starts: ColumnRef { table: BUCKETS, column: ColumnId(0) },
            shift: shifts.then_some(SHIFT),
        }),
        pass(SORTED, &[sum], |kernel| {
            let value = [0, 1].into_iter().fold(kernel.noise(0), |word, column| {
                let loaded = kernel.load(column);
                let sum = kernel.binary(Binary::Add, word, loaded);
                kernel.scramble(sum)
            });
            kernel.emit(Op::Output { slot: 0, value });
        }),
        pass(WORLD_TABLE, &[], |kernel| {
            for (column, input) in [(2, Input::Rows(SORTED)), (3, Input::World(ColumnId(0)))] {
                let word = kernel.input(input);
                kernel.store(column, word);
            }
        }),
        Step::Scan(Scan { table: SOURCES[0], terms, low, high }),
    ]);
    Arc::new(plan)
}

/// Keys are below `keys`. The sorted table has no room yet.
fn world(plan: &Plan, [ants, bees]: [u32; 2], keys: u32, shift: u32) -> Founding {
    let buckets = ((keys - 1) >> shift) + 2;
    founding(plan, &[1, ants, bees, buckets, 0], &[ants ^ keys, keys, shift])
}

#[test]
fn any_spread_of_keys_matches_the_reference() {
    let gpu = gpu!();
    let plans = [sorting(&[(0, 0)], false), sorting(&[(1, 0), (0, 1), (1, 1)], true)];
    let rows = || prop_oneof![Just(0), 0..4u32, 0..1500u32];
    // Few buckets make crowds, on either side of the size at which a list becomes a tree.
    let buckets = prop_oneof![1..8u32, 1..2000u32];
    let world_cases = ([rows(), rows()], buckets, prop_oneof![0..4u32, 0..20u32, Just(27)]);
    let chunks = prop::sample::select(vec![None, Some(1), Some(4), Some(2048)]);
    let batches = (prop::collection::vec(world_cases, 1..5), chunks, prop::bool::weighted(0.7));
    let outcome = seeded(40).run(&batches, |(cases, chunk_rows, shifts)| {
        let plan = &plans[usize::from(shifts)];
        let found = |&(rows, buckets, shift): &([u32; 2], u32, u32)| {
            let shift = if shifts { shift } else { 0 };
            world(plan, rows, buckets.min(1 << (30 - shift)) << shift, shift)
        };
        let worlds: Vec<_> = cases.iter().map(found).collect();
        let mut twin = Twin::start(&sized(&gpu, chunk_rows, None), plan, &worlds);
        twin.advance(1);
        twin.advance(3);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_million_rows_of_one_key_keep_their_order() {
    let (gpu, plan) = (gpu!(), sorting(&[(0, 0)], false));
    // A running total of this many rows takes more than one turn over its blocks.
    let worlds = [[1_100_000, 0], [256, 0], [257, 0]].map(|rows| world(&plan, rows, 1, 0));
    let mut twin = Twin::start(&gpu, &plan, &worlds);
    twin.advance(1);
    assert_eq!(twin.gpu.read(0..1).unwrap()[0].tables[BUCKETS.index()][0][..], [0, 1_100_000]);
}

#[test]
fn thousands_of_worlds_share_the_dispatches_of_one() {
    let (gpu, plan) = (gpu!(), sorting(&[(0, 0)], false));
    let [one, thousands] = [1, 2000].map(|count| {
        let rows = |number: u32| (number + 22) % 23;
        let worlds: Vec<_> =
            (0..count).map(|number| world(&plan, [rows(number), 1], 1 + number % 7, 0)).collect();
        let mut twin = Twin::start(&gpu, &plan, &worlds);
        twin.advance(1);
        let before = twin.gpu.traffic();
        twin.run(Lease::Ticks { until: 3, measured: false });
        let after = twin.gpu.traffic();
        twin.compare(0..worlds.len());
        (after.dispatches - before.dispatches, after.waits - before.waits)
    });
    // The resize runs once. Only their scans are longer: by one dispatch for the buckets, and two for the running total.
    assert_eq!([one, thousands], [(2 * 11 - 1, 1), (2 * 14 - 1, 1)]);
}

#[test]
fn a_sort_may_span_slabs() {
    let (gpu, plan) = (gpu!(), sorting(&[(0, 0)], true));
    // The links to children take two slabs of 16,384 words.
    let worlds = [world(&plan, [6000, 1], 500, 0), world(&plan, [3000, 0], 1 << 30, 28)];
    Twin::start(&sized(&gpu, None, Some(64 << 10)), &plan, &worlds).advance(2);
}
