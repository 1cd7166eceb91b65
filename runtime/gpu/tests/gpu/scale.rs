//! Very many worlds, very wide tables and very long passes give the same results as any other.

use std::sync::Arc;

use myriad_kernel::ir::{Binary, Bound, ColumnId, ColumnRef, Op, QueueId, TableId};
use myriad_world::executor::{Backend, Books, Lease, Room, State, Status};
use myriad_world::plan::{Barrier, Change, Plan, Queue, Step, WORLD_TABLE};
use myriad_world::{Model, Reference};

use crate::models::{found, starts};
use crate::plans::{Spell, chance, empty_plan, founding, may_push, pass, table};
use crate::support::{gpu, sized};
use crate::twin::Twin;

const HERD: TableId = TableId(1);

/// Rows with so many words beside their ids. Constant 1 is the chance of a death, and 2 of a birth.
fn herd(words: usize) -> Arc<Plan> {
    let tables = vec![table("world", false, 0, 1), table("herd", true, 2 + words, 0)];
    let mut plan = empty_plan(tables, 3);
    plan.queues = vec![Queue { source: WORLD_TABLE, words, bound: Bound::AtMost(1) }];
    let change =
        Change { table: HERD, has_deaths: true, queues: vec![QueueId(0)], carried: vec![] };
    plan.tick = vec![
        pass(WORLD_TABLE, &[], |kernel| may_push(kernel, 2, 0, 1, words as u32)),
        pass(HERD, &[], |kernel| {
            let dies = chance(kernel, 1, 0);
            kernel.when(dies, |kernel| kernel.emit(Op::Despawn));
        }),
        Step::Barrier(Barrier { changes: vec![change] }),
    ];
    Arc::new(plan)
}

#[test]
fn a_table_of_more_slabs_than_can_be_bound_passes_a_barrier() {
    let (gpu, rows) = (gpu!(), 4000);
    let words = gpu.summary().storage_buffers.min(64);
    let plan = herd(words as usize);
    // A slab holds one column.
    let world = founding(&plan, &[1, rows], &[0, 1, 256]);
    let mut twin = Twin::start(&sized(&gpu, Some(32), Some(16 << 10)), &plan, &[world]);
    let column = |number| (0..rows).map(|row| row + number * rows).collect();
    let books = Books { rows: vec![1, rows], slots: rows, free: 0 };
    let tables = vec![Vec::new(), (0..2 + words).map(column).collect()];
    twin.load(0, &State { books, tables, ..State::default() });
    let receipts = twin.advance(2).remove(0).receipts;
    assert!(receipts.iter().all(|receipt| receipt.births == 1 && receipt.deaths > 1));
}

#[test]
fn a_kernel_may_gather_from_more_tables_than_can_be_bound_apart() {
    let gpu = gpu!();
    let count = gpu.summary().storage_buffers.min(64) as usize + 1;
    let mut plan = empty_plan(vec![table("dial", false, 1, 0); count], 1);
    plan.tick = (1..count)
        .map(|dial| {
            pass(TableId::new(dial), &[], |kernel| {
                let noise = kernel.noise(dial as u32);
                kernel.store(0, noise);
            })
        })
        .collect();
    plan.tick.push(pass(WORLD_TABLE, &[], |kernel| {
        let row = kernel.word(0);
        let total = (1..count).fold(row, |total, dial| {
            let source = ColumnRef { table: TableId::new(dial), column: ColumnId(0) };
            let word = kernel.emit(Op::Gather { source, row });
            kernel.binary(Binary::Add, total, word)
        });
        kernel.store(0, total);
    }));
    let world = founding(&plan, &vec![1; count], &[7]);
    Twin::start(&gpu, &Arc::new(plan), &[world]).advance(2);
}

#[test]
fn thousands_of_worlds_grow_in_the_dispatches_of_two() {
    let (gpu, plan) = (sized(&gpu!(), Some(32), None), herd(1));
    let [two, thousands] = [2, 3000].map(|count| {
        let worlds: Vec<_> =
            (0..count).map(|seed| founding(&plan, &[1, 0], &[seed, 40, 256])).collect();
        let mut twin = Twin::start(&gpu, &plan, &worlds);
        twin.advance(2);
        let wider = Room { rows: vec![1, 40], records: vec![0], free: 0 };
        let rooms: Vec<_> = (0..worlds.len()).map(|world| (world, wider.clone())).collect();
        let before = twin.gpu.traffic().dispatches;
        twin.gpu.grow(&rooms).unwrap();
        let dispatches = twin.gpu.traffic().dispatches - before;
        twin.compare(0..worlds.len());
        dispatches
    });
    // One for each of the three columns and the two planes of marks.
    assert_eq!([two, thousands], [5, 5]);
}

#[test]
fn a_million_tiny_worlds_loop_and_stop() {
    let manifest = "resources.Count = {}\nsystems = [{ name = 'count' }]";
    let code = "
        struct Count { turns: u32 }
        fn count(count: ptr<function, Count>) {
            for (var turn = 0u; turn <= tick(); turn++) { count.turns += 1u + turn; }
            if count.turns > 3u { stop(); }
        }
    ";
    let (gpu, model) = (gpu!(), Model::from_text(manifest, code).unwrap());
    let plan = model.plan(true);
    let worlds = vec![founding(plan, &[1], &vec![0; plan.constants]); 1 << 20];
    assert!(gpu.bytes(plan, &worlds[0].room) < 256);
    let mut batch = gpu.start(plan.clone(), &worlds).unwrap();
    let before = batch.traffic().waits;
    let reports = batch.run(Lease::Ticks { until: 1000, measured: false }).unwrap();
    assert!(reports.iter().all(|report| report.status == Status::Stopped && report.tick == 2));
    // One for the leg, and at most one to let the uploads of the founding drain.
    assert!(batch.traffic().waits - before <= 2);
    let last = batch.read(worlds.len() - 1..worlds.len()).unwrap().remove(0);
    assert!(last.tables[0].iter().any(|column| column[..] == [4]));
}

#[test]
fn a_long_looping_pass_is_cut_into_submissions() {
    let manifest =
        "kinds.Dot = { components = ['Sum'], count = 270000 }\nsystems = [{ name = 'add' }]";
    let code = "
        struct Sum { value: u32 }
        fn add(sum: ptr<function, Sum>) {
            for (var turn = rand_below(3u); turn < 3u; turn++) { sum.value += 1u + turn; }
        }
    ";
    let (gpu, model) = (gpu!(), Model::from_text(manifest, code).unwrap());
    let starts = starts(&model, 1, &[]);
    let [mut actual, mut expected] =
        [found(&model, gpu, &starts), found(&model, Reference, &starts)];
    let before = actual.executor().unwrap().traffic().dispatches;
    actual.step(1).unwrap();
    assert_eq!(actual.executor().unwrap().traffic().dispatches - before, 2);
    expected.step(1).unwrap();
    assert_eq!(actual.digests().unwrap(), expected.digests().unwrap());
}
