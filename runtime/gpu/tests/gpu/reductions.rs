//! Reductions follow the one fixed tree, and a pass visits every row exactly once.

use std::sync::Arc;

use myriad_kernel::ir::{Binary, ColumnId, Input, Op, TableId};
use myriad_world::executor::{Backend, Lease};
use myriad_world::plan::{Output, Plan, Reduction};

use crate::plans::{Spell, empty_plan, founding, pass, table};
use crate::support::{gpu, sized};
use crate::twin::Twin;

const ROWS: TableId = TableId(1);

fn totals() -> Arc<Plan> {
    let mut plan = empty_plan(vec![table("world", false, 0, 4), table("rows", false, 1, 0)], 1);
    let outputs = [(Reduction::SumWords, 0), (Reduction::SumFloats, 2), (Reduction::MaxWord, 3)]
        .map(|(reduction, column)| Output { reduction, column: ColumnId(column) });
    plan.tick = vec![pass(ROWS, &[], |kernel| {
        let noise = kernel.noise(1);
        kernel.store(0, noise);
    })];
    plan.measure = vec![pass(ROWS, &outputs, |kernel| {
        // Floats of both signs from 2 to 2^17, so that any other order rounds differently.
        let word = kernel.load(0);
        let bits = kernel.with_word(Binary::And, word, 0x87ff_ffff);
        let float = kernel.with_word(Binary::Or, bits, 0x4000_0000);
        for (slot, value) in (0..).zip([word, float, word]) {
            kernel.emit(Op::Output { slot, value });
        }
    })];
    plan.readings = (0..4).map(ColumnId).collect();
    Arc::new(plan)
}

#[test]
fn totals_do_not_depend_on_the_chunk() {
    let (gpu, plan) = (gpu!(), totals());
    let sizes = [0, 1, 2, 3, 63, 64, 65, 257, 1024, 1025, 5000, 0, 7];
    let worlds: Vec<_> = sizes.iter().map(|rows| founding(&plan, &[1, *rows], &[*rows])).collect();
    for chunk_rows in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(|shift| Some(1 << shift)) {
        let mut twin = Twin::start(&sized(&gpu, chunk_rows, None), &plan, &worlds);
        let reports = twin.advance(2);
        assert_eq!(reports[0].readings, [0; 8]);
        assert_eq!(twin.run(Lease::Measure)[10].readings, reports[10].readings[4..]);
    }
    for world in worlds.chunks(1) {
        Twin::start(&gpu, &plan, world).advance(1);
    }
}

#[test]
fn a_tree_of_three_passes_is_the_same_tree() {
    let (gpu, plan) = (gpu!(), totals());
    let worlds = [5, 1_100_000].map(|rows| founding(&plan, &[1, rows], &[rows]));
    Twin::start(&sized(&gpu, Some(1), None), &plan, &worlds).advance(1);
}

#[test]
fn a_lease_longer_than_the_log_keeps_every_reading() {
    let (gpu, plan) = (gpu!(), totals());
    let worlds = [3, 9].map(|rows| founding(&plan, &[1, rows], &[rows]));
    let mut twin = Twin::start(&sized(&gpu, None, Some(1 << 10)), &plan, &worlds);
    assert_eq!(twin.run(Lease::Ticks { until: 30, measured: true })[1].readings.len(), 4 * 30);
    assert!(twin.gpu.traffic().waits > 1);
}

#[test]
fn each_of_16_777_217_rows_is_updated_once() {
    let gpu = gpu!();
    let mut plan = empty_plan(vec![table("world", false, 0, 0), table("rows", false, 1, 0)], 0);
    plan.tick = vec![pass(ROWS, &[], |kernel| {
        let (word, row) = (kernel.load(0), kernel.input(Input::Row));
        let number = kernel.with_word(Binary::Add, row, 1);
        let sum = kernel.binary(Binary::Add, word, number);
        kernel.store(0, sum);
    })];
    // One row more than 65,536 workgroups hold, in a column that spans three slabs.
    let rows = 16_777_217;
    let world = founding(&plan, &[1, rows], &[]);
    let mut batch = sized(&gpu, None, Some(32 << 20)).start(Arc::new(plan), &[world]).unwrap();
    batch.run(Lease::Ticks { until: 1, measured: false }).unwrap();
    assert!(batch.read(0..1).unwrap()[0].tables[1][0].iter().copied().eq(1..=rows));
}
