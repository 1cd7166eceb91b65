//! Clocks, events and pipelines say when systems run, and frames do not.

use std::time::Duration;

use myriad::ecs::FixedStep;
use myriad::prelude::*;

use crate::support::{A, B, Log, Ping, Total, all_a, plugin, world};

fn on(clock: Clock, log: &Log<u32>) -> Plugin {
    let log = log.clone();
    plugin()
        .with(clock)
        .with(System::new("timed", move |cx| Ok(log.push(cx.tick()))).clock("clock").order(1))
}

#[test]
fn a_system_at_rate_two_runs_five_times_in_ten_ticks() {
    let log = Log::new();
    let mut world = world(on(Clock::new("clock").every(2), &log));
    world.step(10).unwrap();
    assert_eq!((log.take(), world.pulses("clock").unwrap()), (vec![0, 2, 4, 6, 8], 5));
}

#[test]
fn a_reader_on_every_fifth_tick_sees_each_event_once() {
    let senders = || {
        [
            Plugin::from(
                System::new("send", |cx| {
                    let tick = cx.tick();
                    Ok(_ = cx.commands().emit(Ping(tick)))
                })
                .emits::<Ping>()
                .deferred(),
            ),
            plugin().wgsl("fn send() { emit_Ping(Ping(tick())); }").with(System::wgsl("send")),
        ]
    };
    for (runtime, sender) in
        myriad_tests::devices().iter().flat_map(|runtime| senders().map(|sender| (runtime, sender)))
    {
        let log = Log::<Vec<u32>>::new();
        let own = log.clone();
        let read = System::new("slow", move |cx| {
            Ok(own.push(Vec::from_iter(cx.events::<Ping>()?.map(|ping| ping.0))))
        });
        let quick = System::new("quick", |_| Ok(())).receives::<Ping>();
        let mut world = runtime
            .world(
                sender
                    .with(Clock::new("fifth").every(5).offset(4))
                    .with(read.receives::<Ping>().clock("fifth"))
                    .with(quick),
            )
            .unwrap();
        world.step(7).and_then(|()| world.emit(Ping(99))).and_then(|()| world.step(3)).unwrap();
        assert_eq!(log.take(), [vec![0, 1, 2, 3, 4], vec![5, 6, 99, 7, 8, 9]]);
    }
}

#[test]
fn a_clock_pulses_on_an_event_on_a_change_or_on_a_condition() {
    let log = Log::new();
    let stir = System::new("stir", |cx| {
        let tick = cx.tick();
        if tick == 2 {
            cx.commands().emit(Ping(0));
        }
        cx.set_resource(Total(tick))?;
        cx.query::<&mut A>().each(|a| a.0 = tick / 3)
    });
    let clock = || Clock::new("clock");
    let cases = [
        (clock().on::<Ping>(), vec![2, 5]),
        (clock().changed::<A>(), vec![0, 3, 6]),
        (clock().when("Total.value > 5u").every(4).offset(1), vec![1, 5, 6, 7]),
    ];
    for (clock, expected) in cases {
        let mut world = world(
            on(clock, &log)
                .resource(Total(0))
                .with(stir.clone().emits::<Ping>().writes::<A>().writes::<Total>()),
        );
        world.spawn(A(0)).unwrap();
        world.step(5).and_then(|()| world.emit(Ping(1))).and_then(|()| world.step(3)).unwrap();
        assert_eq!(log.take(), expected);
    }
}

#[test]
fn a_pipeline_runs_substeps_in_both_languages() {
    let push =
        System::each::<(&A, &mut B)>("push", |(a, b), row| b.0 += (a.0 * row.round()) as f32)
            .order(2);
    let count = System::new("count", |cx| cx.set_resource(Total(cx.resource::<Total>()?.0 + 1)))
        .writes::<Total>();
    for runtime in myriad_tests::devices() {
        let physics = Pipeline::new("physics")
            .times_parameter("substeps")
            .with(push.clone())
            .with(System::wgsl("accelerate").order(1));
        let settle = Pipeline::new("settle").until("Total.value % 5u == 0u").with(count.clone());
        let code =
            "struct Params { substeps: u32 } fn accelerate(a: ptr<function, A>) { a.value += 1u; }";
        let mut world = runtime
            .world(
                plugin()
                    .wgsl(code)
                    .set("substeps", 4)
                    .resource(Total(2))
                    .with(physics)
                    .with(settle),
            )
            .unwrap();
        let entity = world.spawn((A(0), B(0.0))).unwrap();
        world.step(1).unwrap();
        assert_eq!(
            (
                all_a(&mut world),
                world.get::<B>(entity).unwrap(),
                world.resource::<Total>().unwrap()
            ),
            (vec![4], B(2.0 + 6.0 + 12.0), Total(5))
        );
    }
}

#[test]
fn the_frame_rate_changes_no_result() {
    let digests = [7, 16, 33, 250].map(|frame| {
        let mut world = world(System::each::<&mut B>("drift", |b, row| b.0 += row.rand()));
        world.spawn(B(0.0)).unwrap();
        let (mut clock, mut left) = (FixedStep::new(Duration::from_millis(10), 25).unwrap(), 1005);
        while left > 0 {
            let elapsed = frame.min(left);
            world.step(clock.advance(Duration::from_millis(elapsed))).unwrap();
            left -= elapsed;
        }
        assert_eq!((world.tick(), clock.fraction(), clock.behind()), (100, 0.5, Duration::ZERO));
        assert_eq!(
            (clock.advance(Duration::from_millis(995)), clock.behind()),
            (25, Duration::from_millis(750))
        );
        world.digest().unwrap()
    });
    assert!(digests.iter().all(|digest| *digest == digests[0]));
}
