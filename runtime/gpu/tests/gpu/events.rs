//! Events reach the host in the reference's order, and none is dropped however many there are.

use std::sync::Arc;

use myriad_kernel::ir::{Bound, QueueId, TableId};
use myriad_world::executor::Lease;
use myriad_world::plan::{Plan, Queue, Step, WORLD_TABLE};
use proptest::prelude::*;

use crate::plans::{empty_plan, founding, may_push, pass, table};
use crate::support::{gpu, seeded, sized};
use crate::twin::Twin;

const CRIERS: TableId = TableId(1);
/// The constant after the seed: a chance in 256.
const CRY: u32 = 1;

/// Bounded and counted queues, one of empty records, one that nothing fills, and one in the setup.
fn town() -> Arc<Plan> {
    let mut plan = empty_plan(vec![table("world", false, 0, 1), table("criers", false, 1, 0)], 2);
    plan.queues = [
        (CRIERS, 3, Bound::AtMost(2)),
        (CRIERS, 2, Bound::Counted),
        (WORLD_TABLE, 0, Bound::AtMost(1)),
        (CRIERS, 1, Bound::AtMost(1)),
    ]
    .map(|(source, words, bound)| Queue { source, words, bound })
    .into();
    let publish = |queue| Step::Publish(QueueId(queue));
    plan.setup = vec![pass(CRIERS, &[], |kernel| may_push(kernel, CRY, 3, 1, 1)), publish(3)];
    plan.tick = vec![
        pass(CRIERS, &[], |kernel| {
            may_push(kernel, CRY, 0, 2, 3);
            may_push(kernel, CRY, 1, 5, 2);
        }),
        pass(WORLD_TABLE, &[], |kernel| may_push(kernel, CRY, 2, 1, 0)),
    ];
    plan.tick.extend([1, 0, 2, 3].map(publish));
    Arc::new(plan)
}

#[test]
fn any_flow_of_events_matches_the_reference() {
    let (gpu, plan) = (gpu!(), town());
    let cases = (prop_oneof![0..3u32, 0..400u32], prop_oneof![Just(0), 0..8u32, 0..=256u32]);
    // The smaller slab leaves the outbox little to spare, so that it fills in the middle of a lease.
    let limits = prop::sample::select(vec![None, Some(256 << 10)]);
    let outcome =
        seeded(20).run(&(prop::collection::vec(cases, 1..5), limits), |(cases, limit)| {
            let found = |&(rows, chance): &(u32, u32)| founding(&plan, &[1, rows], &[rows, chance]);
            let worlds: Vec<_> = cases.iter().map(found).collect();
            let mut twin = Twin::start(&sized(&gpu, None, limit), &plan, &worlds);
            twin.run(Lease::Setup);
            twin.advance(12);
            twin.run(Lease::Ticks { until: 14, measured: false });
            twin.advance(15);
            Ok(())
        });
    outcome.unwrap();
}

#[test]
fn a_flood_of_events_takes_more_waits_and_a_trickle_takes_one() {
    let (gpu, plan) = (gpu!(), town());
    for (chance, is_flood) in [(256, true), (1, false)] {
        let mut world = founding(&plan, &[1, 20_000], &[0, chance]);
        world.room.records[1] = 100_000;
        let mut twin = Twin::start(&gpu, &plan, &[world]);
        twin.advance(6);
        let before = twin.gpu.traffic().waits;
        let reports = twin.run(Lease::Ticks { until: 12, measured: true });
        assert_eq!(twin.gpu.traffic().waits - before > 1, is_flood);
        assert_eq!(reports[0].events.len() == 6 * 20_000 * (2 * 3 + 5 * 2), is_flood);
        assert_eq!(twin.pauses, 0);
    }
}
