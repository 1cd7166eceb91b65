//! Births and deaths land in the reference's rows with the reference's ids, and a world that runs
//! out of room pauses where the reference does and loses nothing.

use std::sync::Arc;

use myriad_kernel::ir::{Binary, Bound, Builder, ColumnId, Op, QueueId, TableId};
use myriad_world::executor::{Books, Founding, Lease, State};
use myriad_world::plan::{Barrier, Change, Plan, Queue, Step, WORLD_TABLE};
use proptest::prelude::*;

use crate::plans::{Spell, chance, empty_plan, founding, may_push, pass, table};
use crate::support::{gpu, seeded, sized};
use crate::twin::Twin;

/// Two state words, then a scratch column that is carried and one that is not.
const ANTS: TableId = TableId(1);
const BEES: TableId = TableId(2);
/// A kind with no components.
const DUST: TableId = TableId(3);
const CARRIED: u32 = 4;

/// The constants after the seed: chances in 256.
const ANT_DEATH: u32 = 1;
const ANT_BIRTH: u32 = 2;
const BEE_DEATH: u32 = 3;
const BEE_BIRTH: u32 = 4;
const DUST_DEATH: u32 = 5;

fn may_die(kernel: &mut Builder, constant: u32) {
    let dies = chance(kernel, constant, 0);
    kernel.when(dies, |kernel| kernel.emit(Op::Despawn));
}

/// Bounded and counted queues, births across tables and from the world's own row, and a queue
/// whose parents are rearranged before its records are taken.
fn colony() -> Arc<Plan> {
    let tables = vec![
        table("world", false, 0, 1),
        table("ants", true, 4, 2),
        table("bees", true, 3, 0),
        table("dust", true, 2, 0),
    ];
    let mut plan = empty_plan(tables, 6);
    plan.queues = [
        (ANTS, ANTS, Bound::AtMost(2)),
        (ANTS, BEES, Bound::AtMost(1)),
        (BEES, ANTS, Bound::Counted),
        (BEES, DUST, Bound::Counted),
        (WORLD_TABLE, BEES, Bound::AtMost(3)),
    ]
    .map(|(source, born, bound)| Queue { source, words: plan.table(born).state_columns - 2, bound })
    .into();
    let change = |table, has_deaths, queues: &[u32]| Change {
        table,
        has_deaths,
        queues: queues.iter().copied().map(QueueId).collect(),
        carried: if table == ANTS { vec![ColumnId(CARRIED)] } else { Vec::new() },
    };
    let barrier = |changes: &[Change]| Step::Barrier(Barrier { changes: changes.into() });
    plan.tick = vec![
        pass(ANTS, &[], |kernel| {
            may_die(kernel, ANT_DEATH);
            may_push(kernel, ANT_BIRTH, 0, 2, 2);
            may_push(kernel, ANT_BIRTH, 1, 1, 1);
            let mark = kernel.noise(7);
            kernel.store(CARRIED, mark);
        }),
        pass(BEES, &[], |kernel| {
            may_die(kernel, BEE_DEATH);
            may_push(kernel, BEE_BIRTH, 2, 5, 2);
            may_push(kernel, BEE_BIRTH, 3, 6, 0);
        }),
        barrier(&[change(ANTS, true, &[0, 2]), change(BEES, true, &[])]),
        pass(WORLD_TABLE, &[], |kernel| may_push(kernel, ANT_BIRTH, 4, 3, 1)),
        pass(DUST, &[], |kernel| may_die(kernel, DUST_DEATH)),
        barrier(&[
            change(ANTS, false, &[]),
            change(BEES, false, &[1, 4]),
            change(DUST, true, &[3]),
        ]),
        pass(ANTS, &[], |kernel| {
            let (state, carried) = (kernel.load(2), kernel.load(CARRIED));
            let sum = kernel.binary(Binary::Add, state, carried);
            kernel.store(2, sum);
        }),
    ];
    Arc::new(plan)
}

#[derive(Clone, Debug)]
struct Case {
    rows: [u32; 3],
    free: u32,
    tick: u32,
    constants: [u32; 6],
}

impl Case {
    fn founding(&self, plan: &Plan) -> Founding {
        let [ants, bees, dust] = self.rows;
        let mut founding = founding(plan, &[1, ants, bees, dust], &self.constants);
        founding.room.free = self.free;
        founding
    }

    /// A third of the slots are at their last generation, and a third at the one before.
    fn state(&self, plan: &Plan) -> State<'static> {
        let generation = |slot: u32| [1 + slot, u32::MAX - 1, u32::MAX][slot as usize % 3];
        let mut slots = 0;
        let mut tables = vec![Vec::new()];
        for (table, rows) in plan.tables[1..].iter().zip(self.rows) {
            let ids = slots..slots + rows;
            slots += rows;
            let word = |column, slot| if column == 1 { generation(slot) } else { slot << column };
            let column = |column| ids.clone().map(|slot| word(column, slot)).collect();
            tables.push((0..table.state_columns).map(column).collect());
        }
        let free = (slots..slots + self.free).map(|slot| [slot, generation(slot)]).collect();
        let books =
            Books { slots: slots + self.free, free: self.free, ..self.founding(plan).books };
        State { tick: self.tick, books, tables, free }
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let rows = || prop_oneof![0..3u32, 30..35u32, 62..66u32, 255..258u32, 0..700u32];
    let death = || prop_oneof![Just(0), Just(256), 0..256u32];
    let birth = || prop_oneof![Just(0), 0..100u32];
    let constants = (any::<u32>(), death(), birth(), death(), birth(), death());
    ([rows(), rows(), rows()], rows(), 0..3u32, constants).prop_map(
        |(rows, free, tick, constants)| Case { rows, free, tick, constants: constants.into() },
    )
}

fn twin(gpu: &myriad_gpu::Gpu, plan: &Arc<Plan>, cases: &[Case]) -> Twin {
    let worlds: Vec<_> = cases.iter().map(|case| case.founding(plan)).collect();
    let mut twin = Twin::start(gpu, plan, &worlds);
    for (world, case) in cases.iter().enumerate() {
        twin.load(world, &case.state(plan));
    }
    twin
}

#[test]
fn any_mix_of_births_and_deaths_matches_the_reference() {
    let (gpu, plan) = (gpu!(), colony());
    let chunks =
        prop::sample::select(vec![None, Some(1), Some(32), Some(128), Some(512), Some(1024)]);
    let batches = (prop::collection::vec(cases(), 1..6), chunks, 1..5u32);
    let (retired, pauses) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let outcome = seeded(40).run(&batches, |(cases, chunk_rows, lease)| {
        let mut twin = twin(&sized(&gpu, chunk_rows, None), &plan, &cases);
        for until in (lease..=5).step_by(lease as usize) {
            let receipts = twin.advance(until).into_iter().flat_map(|report| report.receipts);
            retired.set(retired.get() + receipts.map(|receipt| receipt.retired).sum::<u32>());
        }
        twin.compare(cases.len() - 1..cases.len());
        pauses.set(pauses.get() + twin.pauses);
        Ok(())
    });
    outcome.unwrap();
    assert!(retired.get() > 1000 && pauses.get() > 100, "{retired:?} retired, {pauses:?} pauses");
}

#[test]
fn columns_that_span_slabs_grow_in_the_middle_of_a_tick() {
    let (gpu, plan) = (gpu!(), colony());
    // Each column of one kind outgrows a slab of 4,096 words.
    let gpu = sized(&gpu, Some(64), Some(16 << 10));
    let bees = Case { rows: [40, 4080, 10], free: 5, tick: 0, constants: [1, 20, 255, 0, 1, 40] };
    let ants = Case { rows: [3900, 40, 10], free: 5, tick: 0, constants: [1, 20, 20, 128, 30, 40] };
    // Ants have more columns, and so more slabs, than some drivers can bind.
    for (case, table, buffers) in [(bees, BEES, 0), (ants, ANTS, 16)] {
        if gpu.summary().storage_buffers >= buffers {
            let mut twin = twin(&gpu, &plan, &[case]);
            let reports = twin.advance(1);
            assert!(reports[0].books.rows[table.index()] > 4096 && twin.pauses >= 3);
        }
    }
}

#[test]
fn marks_past_one_block_of_the_scan_are_counted() {
    let (gpu, plan) = (gpu!(), colony());
    let shrinking =
        Case { rows: [70_001, 2500, 9], free: 0, tick: 0, constants: [2, 200, 9, 9, 50, 9] };
    let growing =
        Case { rows: [40_000, 1100, 0], free: 900, tick: 0, constants: [3, 9, 60, 9, 50, 0] };
    let mut twin = twin(&gpu, &plan, &[shrinking, growing]);
    let reports = twin.advance(2);
    assert!(reports[0].books.free > 10_000 && reports[1].books.free == 0);
}

#[test]
fn a_world_that_has_finished_stays_as_it_is() {
    let (gpu, plan) = (gpu!(), colony());
    let case = |tick| Case { rows: [50; 3], free: 0, tick, constants: [4, 90, 40, 90, 20, 90] };
    let mut twin = twin(&gpu, &plan, &[case(0), case(9), case(2)]);
    twin.run(Lease::Setup);
    let reports = twin.advance(3);
    assert_eq!(reports.iter().map(|report| report.tick).collect::<Vec<_>>(), [3, 9, 3]);
    assert!(reports[1].receipts.is_empty());
}
