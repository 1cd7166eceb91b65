//! Counts and ranks equal those of a sort, however the members and their lots are spread.

use std::sync::Arc;

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Input, TableId};
use myriad_world::executor::Founding;
use myriad_world::plan::{Index, NO_CELL, Plan, Ranking, Step};
use proptest::prelude::*;

use crate::plans::{Spell, empty_plan, founding, pass, table};
use crate::support::{gpu, seeded, sized};
use crate::twin::Twin;

const GRID: TableId = TableId(1);
const MEMBERS: TableId = TableId(2);
const CELL: u32 = 0;
const LOT: u32 = 1;
const RANK: u32 = 2;

/// Every column is state here, so that comparing states compares the index.
fn census(ranks: bool) -> Arc<Plan> {
    let tables = [("world", 0), ("grid", 1), ("members", 3)];
    let mut plan = empty_plan(tables.map(|(name, state)| table(name, false, state, 0)).into(), 4);
    let scatter = pass(MEMBERS, &[], |kernel| {
        let [cells, outside, step] = [1, 2, 3].map(|at| kernel.input(Input::Constant(at)));
        let [place, luck, random_lot] = [1, 2, 3].map(|salt| kernel.noise(salt));
        let (cell, nowhere) = (kernel.binary(Binary::MulHigh, place, cells), kernel.word(NO_CELL));
        let is_outside = kernel.binary(Binary::Less, luck, outside);
        let cell = kernel.select(is_outside, nowhere, cell);
        let row = kernel.input(Input::Row);
        let regular_lot = kernel.binary(Binary::Mul, row, step);
        let is_regular = kernel.word_to_bool(step);
        let lot = kernel.select(is_regular, regular_lot, random_lot);
        kernel.store(CELL, cell);
        kernel.store(LOT, lot);
    });
    let index = Index {
        members: MEMBERS,
        cell: ColumnId(CELL),
        count: ColumnRef { table: GRID, column: ColumnId(0) },
        ranking: ranks.then_some(Ranking { lot: ColumnId(LOT), rank: ColumnId(RANK), rival: None }),
    };
    plan.tick = vec![scatter, Step::Index(index)];
    Arc::new(plan)
}

/// Lots are multiples of `step`, or random if it is zero. `outside` is a chance in 2^32.
fn world(plan: &Plan, cells: u32, members: u32, outside: u32, step: u32) -> Founding {
    founding(plan, &[1, cells, members], &[cells ^ members, cells, outside, step])
}

#[test]
fn any_spread_of_members_matches_the_reference() {
    let gpu = gpu!();
    let plans = [census(false), census(true)];
    // Steps of 1 and -1 give lots that share all their high bits: the deepest trees.
    let steps = prop::sample::select(vec![0, 0, 1, u32::MAX, 1 << 20]);
    let world_cases = (
        prop_oneof![1..4u32, 1..3000u32],
        prop_oneof![0..3u32, 0..3000u32],
        prop_oneof![Just(0), Just(u32::MAX), any::<u32>()],
        steps,
    );
    let chunks = prop::sample::select(vec![None, Some(1), Some(4), Some(256), Some(2048)]);
    let batches = (prop::collection::vec(world_cases, 1..5), chunks, prop::bool::weighted(0.8));
    let outcome = seeded(60).run(&batches, |(cases, chunk_rows, ranks)| {
        let plan = &plans[usize::from(ranks)];
        let worlds: Vec<_> = cases.iter().map(|&(a, b, c, d)| world(plan, a, b, c, d)).collect();
        let mut twin = Twin::start(&sized(&gpu, chunk_rows, None), plan, &worlds);
        twin.advance(1);
        twin.advance(3);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_million_members_of_one_cell_are_ranked() {
    let (gpu, plan) = (gpu!(), census(true));
    let worlds = [world(&plan, 1, 1_000_000, 0, 0), world(&plan, 1, 100_000, 0, 1)];
    let mut twin = Twin::start(&gpu, &plan, &worlds);
    twin.advance(1);
    let state = &twin.gpu.read(0..1).unwrap()[0];
    assert_eq!(state.tables[MEMBERS.index()][RANK as usize].iter().max(), Some(&999_999));
}

#[test]
fn an_index_may_span_slabs() {
    let (gpu, plan) = (gpu!(), census(true));
    // The links to children take two slabs of 4,096 words.
    let worlds = [world(&plan, 500, 2000, 1 << 28, 0), world(&plan, 3, 1000, 0, 1)];
    Twin::start(&sized(&gpu, None, Some(16 << 10)), &plan, &worlds).advance(2);
}
