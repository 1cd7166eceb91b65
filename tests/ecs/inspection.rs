//! `explain`, `stats` and a trace tell what a world really does.

use std::collections::BTreeSet;

use myriad::prelude::*;
use myriad::trace::{Lane, TraceWriter, Tracer};
use serde_json::{Value as Json, json};

use crate::goblins::frame::{self, Log, Style};
use crate::support::{A, B, Name, Tag, empty, on_threads, plugin, world};

#[test]
fn explain_gives_the_goblins_schedule() {
    let mut world =
        frame::world(&on_threads(3), Style { is_wgsl: true, defers: false }, &Log::default())
            .unwrap();
    insta::assert_snapshot!(world.explain().unwrap().to_string());
}

#[test]
fn explain_lists_every_pair_that_cannot_overlap_and_no_other() {
    let idle = |name| System::new(name, |_| Ok(()));
    let systems = [
        idle("a").writes::<A>(),
        idle("b").reads::<A>().writes::<B>(),
        idle("c").reads::<B>(),
        idle("d").reads::<Tag>(),
        idle("e").after("d"),
        idle("f").exclusive().order(1),
    ];
    let explanation = serde_json::to_value(
        world(systems.into_iter().fold(plugin(), Plugin::with)).explain().unwrap(),
    )
    .unwrap();
    let pair = |first, second, kind, key| json!({ "first": first, "second": second, "reason": { "kind": kind, "keys": key } });
    let others =
        explanation["serialised"].as_array().unwrap().iter().filter(|pair| pair["second"] != "f");
    let expected = [
        pair("a", "b", "write-read", vec!["A"]),
        pair("a", "c", "chain", vec!["b"]),
        pair("b", "c", "write-read", vec!["B"]),
        pair("d", "e", "constraint", vec!["d", "e"]),
    ];
    assert!(others.eq(&expected), "{explanation:#}");
    assert_eq!(explanation["serialised"].as_array().unwrap().len(), expected.len() + 5);
    let second = &explanation["systems"][1];
    assert_eq!(
        ["name", "stage", "order", "reads", "writes", "exclusive", "thread"]
            .map(|key| second[key].clone()),
        [
            json!("b"),
            json!("update"),
            json!(0),
            json!(["A"]),
            json!(["B"]),
            json!(false),
            json!("any")
        ]
    );
}

#[test]
fn stats_advise_on_a_column_that_is_under_five_percent_full() {
    let mut world = empty();
    let entities = world.spawn_batch((0..2000).map(A)).unwrap();
    entities[..99]
        .iter()
        .for_each(|entity| world.insert_all(*entity, (B(1.0), Name(String::new()))).unwrap());
    entities[..100].iter().for_each(|entity| world.insert(*entity, Tag).unwrap());
    let stats = world.stats().unwrap();
    let columns = stats.columns.iter().map(|own| {
        (&*own.component, own.storage, own.values, own.chunks, own.occupancy, own.advice.is_some())
    });
    assert_eq!(
        Vec::from_iter(columns),
        [
            ("A", "hot", 2000, 2, 1.0, false),
            ("B", "hot", 99, 2, 0.0495, true),
            ("Tag", "hot", 100, 2, 0.05, false),
            ("Name", "sparse", 99, 0, 0.0495, false)
        ]
    );
    assert!(
        stats.entities == 2000
            && stats.device_bytes == 0
            && (2000 * 24..2000 * 60).contains(&stats.host_bytes),
        "{stats}"
    );
}

#[test]
fn a_trace_has_systems_row_slices_merges_observers_and_counters() {
    for runtime in myriad_tests::devices() {
        let tracer = Tracer::default();
        let mut world =
            frame::world(runtime, Style { is_wgsl: true, defers: false }, &Log::default()).unwrap();
        world.trace(Some(tracer.clone()));
        world.step(1).unwrap();
        let mut writer = TraceWriter::new(Vec::new()).unwrap();
        writer.write(&tracer).unwrap();
        let trace: Json = serde_json::from_slice(&writer.finish().unwrap()).unwrap();
        let of = |key: &'static str, value: &'static str| {
            trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event[key] == value)
        };
        let names = |category| {
            Vec::from_iter(of("cat", category).map(|event| event["name"].as_str().unwrap()))
        };
        assert_eq!(names("system"), ["walk", "reap"]);
        assert_eq!(names("observer"), [["kindle", "cough"].repeat(4), vec!["mourn"]].concat());
        assert_eq!(names("counter"), ["rows", "moves", "dispatches", "uploads", "readbacks"]);
        assert_eq!(
            of("name", "after ignite").next().unwrap()["args"],
            json!({ "commands": 4, "applied": 8, "rejected": 0, "moves": 0 })
        );
        assert_eq!(of("name", "Goblin: walk").next().unwrap()["args"]["rows"], 10);
        let on_gpu = of("ph", "M").any(|lane| lane["args"]["name"] == "GPU");
        assert!(names("pass").contains(&"Imp: burn") || runtime.device() == Device::Gpu && !on_gpu);
    }
}

#[test]
fn the_row_slices_of_a_parallel_system_cover_its_rows_on_the_workers() {
    let (tracer, mut world) = (
        Tracer::default(),
        on_threads(2).world(System::each::<&mut A>("count", |a, _| a.0 += 1)).unwrap(),
    );
    world.spawn_batch((0..100_000).map(A)).unwrap();
    world.trace(Some(tracer.clone()));
    world.step(1).unwrap();
    let slices: Vec<_> =
        tracer.take().into_iter().filter(|event| event.category == "rows").collect();
    assert!(slices.len() > 2 && slices.iter().all(|slice| matches!(slice.lane, Lane::Worker(_))));
    let ends = BTreeSet::from_iter(
        slices.iter().map(|slice| (slice.counts[0].1, slice.counts[0].1 + slice.counts[1].1)),
    );
    assert_eq!(
        ends.into_iter().try_fold(0, |next, (first, end)| (first == next).then_some(end)),
        Some(100_000)
    );
}
