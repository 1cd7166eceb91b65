//! The frame of the example is the same on any threads, on any device, and in either language.

#[path = "../../runtime/myriad/examples/goblins/frame.rs"]
pub mod frame;

use frame::{Burning, Health, Log, Loot, Position, Smoke, Style};
use myriad::Digest;
use myriad::prelude::*;

use crate::support::on_threads;

fn outcome(runtime: &Runtime, style: Style) -> (Vec<Digest>, Vec<String>) {
    let log = Log::default();
    let mut world = frame::world(runtime, style, &log).unwrap();
    // The imps die within a dozen ticks.
    let digests = (0..12).map(|_| world.step(1).and_then(|()| world.digest()).unwrap()).collect();
    assert_eq!(world.query::<&Loot>().count().unwrap(), 5);
    (digests, std::mem::take(&mut log.lock().unwrap()))
}

#[test]
fn the_digests_and_the_order_of_observers_are_the_same_everywhere() {
    for defers in [false, true] {
        let expected = outcome(myriad_tests::reference(), Style { is_wgsl: false, defers });
        let runtimes =
            [1, 2, 3, 8].map(on_threads).into_iter().chain(myriad_tests::devices().iter().cloned());
        for (runtime, is_wgsl) in
            runtimes.flat_map(|runtime| [(runtime.clone(), false), (runtime, true)])
        {
            assert_eq!(
                outcome(&runtime, Style { is_wgsl, defers }),
                expected,
                "on {}, with WGSL: {is_wgsl}",
                runtime.description()
            );
        }
    }
}

#[test]
fn burn_finds_five_rows_or_one_if_ignite_defers_and_reap_leaves_loot() {
    for (is_wgsl, defers) in [(false, false), (true, false), (false, true), (true, true)] {
        let log = Log::default();
        let mut world = frame::world(myriad_tests::cpu(), Style { is_wgsl, defers }, &log).unwrap();
        assert_eq!(std::mem::take(&mut *log.lock().unwrap()), ["14v1 burns", "14v1 smokes"]);
        world.step(1).unwrap();

        let mut burnt_imps = 0;
        world
            .query::<&Health>()
            .with_key("Imp")
            .each(|health| burnt_imps += usize::from(health.0 < 20.0))
            .unwrap();
        // The orc is the fifth: it has burnt to death.
        assert_eq!(burnt_imps + 1, if defers { 1 } else { 5 });
        assert_eq!(world.query::<()>().with_key("Orc").count().unwrap(), 0);
        assert_eq!(world.query::<(&Loot, &Position)>().count().unwrap(), 1);
        assert_eq!(world.query::<&Burning>().with::<Smoke>().count().unwrap(), 4);
        world
            .query::<&Position>()
            .with_key("Goblin")
            .each(|position| assert_eq!(position.0.x, 1.0))
            .unwrap();

        let imps = (10..14).flat_map(|imp| [format!("{imp}v1 burns"), format!("{imp}v1 smokes")]);
        let mut expected = Vec::from_iter(imps);
        expected.insert(if defers { 0 } else { 8 }, "14v1 dies".into());
        assert_eq!(*log.lock().unwrap(), expected);
    }
}
