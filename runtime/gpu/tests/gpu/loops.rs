//! Each world loops as often as it needs and stops when it is told, whatever the others do.

use std::sync::Arc;

use myriad_kernel::ir::{Binary, Bound, ColumnId, Input, Op, QueueId, TableId};
use myriad_world::executor::{Founding, Lease, Status};
use myriad_world::plan::{Barrier, Change, Plan, Queue, Repeat, Resize, Size, Step, WORLD_TABLE};
use proptest::prelude::*;

use crate::plans::{Spell, chance, derived_table, empty_plan, founding, may_push, pass, table};
use crate::support::{gpu, seeded};
use crate::twin::Twin;

const ANTS: TableId = TableId(1);
const SLOTS: TableId = TableId(2);
/// The world's columns. The history depends on every round that it has done, and in which tick.
const HISTORY: u32 = 0;
const STOP: u32 = 1;
const ROUND: u32 = 2;
const AGAIN: u32 = 3;
/// The constants after the seed. A loop takes up to so many rounds; a birth has a chance in 256.
const MOST_ROUNDS: [u32; 2] = [1, 2];
const LAST_TICK: u32 = 3;
const BIRTH: u32 = 4;

fn end_of_round(most_rounds: u32, length: usize) -> [Step; 2] {
    let decide = pass(WORLD_TABLE, &[], |kernel| {
        let (noise, most) = (kernel.noise(most_rounds), kernel.input(Input::Constant(most_rounds)));
        let (last, round) = (kernel.binary(Binary::MulHigh, noise, most), kernel.load(ROUND));
        let again = kernel.binary(Binary::Less, round, last);
        let (next, zero) = (kernel.with_word(Binary::Add, round, 1), kernel.word(0));
        let next = kernel.select(again, next, zero);
        let slots = kernel.input(Input::Rows(SLOTS));
        let history = [noise, slots].into_iter().fold(kernel.load(HISTORY), |history, word| {
            let sum = kernel.binary(Binary::Add, history, word);
            kernel.scramble(sum)
        });
        let [tick, last_tick] =
            [Input::Tick, Input::Constant(LAST_TICK)].map(|at| kernel.input(at));
        let stops = kernel.binary(Binary::Equal, tick, last_tick);
        let stops = kernel.bool_to_word(stops);
        for (column, word) in [(HISTORY, history), (STOP, stops), (ROUND, next), (AGAIN, next)] {
            kernel.store(column, word);
        }
    });
    [decide, Step::Repeat(Repeat { length: length + 1, again: ColumnId(AGAIN) })]
}

/// Two loops, which open and close the tick. The first has births, deaths, events and pauses.
fn looping() -> Arc<Plan> {
    let tables = vec![table("world", false, 2, 2), table("ants", true, 3, 0), derived_table("", 1)];
    let mut plan = empty_plan(tables, 5);
    let queue = |source, pushes| Queue { source, words: 1, bound: Bound::AtMost(pushes) };
    plan.queues = vec![queue(WORLD_TABLE, 3), queue(ANTS, 1)];
    let queues = vec![QueueId(0)];
    let change = Change { table: ANTS, has_deaths: true, queues, carried: Vec::new() };
    plan.tick = vec![
        pass(WORLD_TABLE, &[], |kernel| may_push(kernel, BIRTH, 0, 3, 1)),
        pass(ANTS, &[], |kernel| {
            may_push(kernel, BIRTH, 1, 1, 1);
            let dies = chance(kernel, BIRTH, 99);
            kernel.when(dies, |kernel| kernel.emit(Op::Despawn));
        }),
        Step::Publish(QueueId(1)),
        Step::Barrier(Barrier { changes: vec![change] }),
        Step::Resize(Resize { table: SLOTS, size: Size::Slots }),
    ];
    plan.tick.extend(end_of_round(MOST_ROUNDS[0], plan.tick.len()));
    plan.tick.extend(end_of_round(MOST_ROUNDS[1], 0));
    (plan.readings, plan.stop) = (vec![ColumnId(HISTORY)], Some(ColumnId(STOP)));
    Arc::new(plan)
}

fn world(plan: &Plan, seed: u32, rounds: [u32; 2], last_tick: u32, birth: u32) -> Founding {
    founding(plan, &[1, 0, 0], &[seed, rounds[0], rounds[1], last_tick, birth])
}

#[test]
fn any_mix_of_rounds_pauses_and_stops_matches_the_reference() {
    let (gpu, plan) = (gpu!(), looping());
    let rounds = [prop_oneof![1..3u32, 1..12u32], prop_oneof![1..3u32, 1..40u32]];
    let cases = (any::<u32>(), rounds, 0..12u32, prop_oneof![Just(0), 0..200u32]);
    let outcome = seeded(12).run(&prop::collection::vec(cases, 1..5), |cases| {
        let worlds: Vec<_> = cases.iter().map(|&(a, b, c, d)| world(&plan, a, b, c, d)).collect();
        let mut twin = Twin::start(&gpu, &plan, &worlds);
        twin.run(Lease::Setup);
        twin.advance(3);
        twin.run(Lease::Ticks { until: 5, measured: false });
        twin.run(Lease::Measure);
        twin.advance(8);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn loops_soon_take_one_wait_a_lease_and_a_long_one_few() {
    let (gpu, plan) = (gpu!(), looping());
    let waits = |twin: &mut Twin, until| {
        let before = twin.gpu.traffic().waits;
        let reports = twin.run(Lease::Ticks { until, measured: false });
        (twin.gpu.traffic().waits - before, reports[0].receipts.len())
    };
    let worlds: Vec<_> = (0..20).map(|seed| world(&plan, seed, [2, 12], u32::MAX, 0)).collect();
    let mut twin = Twin::start(&gpu, &plan, &worlds);
    waits(&mut twin, 8);
    assert_eq!(waits(&mut twin, 40).0, 1);

    let mut twin = Twin::start(&gpu, &plan, &[world(&plan, 1, [1, 6000], u32::MAX, 0)]);
    let (waits, rounds) = waits(&mut twin, 1);
    assert!(rounds > 1000 && waits < 12, "{rounds} rounds took {waits} waits");
}

#[test]
fn a_lease_ends_once_every_world_has_stopped() {
    let (gpu, plan) = (gpu!(), looping());
    let worlds = [world(&plan, 1, [1, 1], 0, 0), world(&plan, 2, [1, 1], 5, 0)];
    let mut twin = Twin::start(&gpu, &plan, &worlds);
    let reports = twin.advance(u32::MAX);
    let ends: Vec<_> = reports.into_iter().map(|report| (report.status, report.tick)).collect();
    assert_eq!(ends, [(Status::Stopped, 1), (Status::Stopped, 6)]);

    let state = twin.gpu.read(1..2).unwrap().remove(0).into_owned();
    let mut resumed = Twin::start(&gpu, &plan, &worlds[1..]);
    resumed.load(0, &state);
    assert_eq!(resumed.advance(100)[0].status, Status::Stopped);
    assert_eq!(resumed.gpu.traffic().dispatches, 0);
}
