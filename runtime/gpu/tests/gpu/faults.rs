//! A fault stops its own world and no other, and a driver's short loop is never a result.

use std::sync::Arc;

use myriad_kernel::Code;
use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Combine, FaultKind, Input, Op, TableId};
use myriad_world::executor::Status;
use myriad_world::{Authority, Limits, Model, Reference};

use crate::models::{found, starts};
use crate::plans::{Spell, empty_plan, founding, pass, table};
use crate::support::{gpu, sized};
use crate::twin::Twin;

#[test]
fn a_row_that_has_faulted_cannot_reach_another_world() {
    let (sources, targets) = (TableId(1), TableId(2));
    let tables = [("world", 0), ("sources", 0), ("targets", 1)];
    let mut plan = empty_plan(tables.map(|(name, state)| table(name, false, state, 0)).into(), 1);
    // Each row adds to the target whose number is the tick, and faults once there is none.
    plan.tick = vec![pass(sources, &[], |kernel| {
        let (row, length) = (kernel.input(Input::Tick), kernel.input(Input::Constant(0)));
        let is_outside = kernel.binary(Binary::Equal, row, length);
        kernel.fault_if(is_outside, FaultKind::Argument, row);
        let (target, value) = (ColumnRef { table: targets, column: ColumnId(0) }, kernel.word(1));
        kernel.emit(Op::Scatter { combine: Combine::Add, target, row, value });
    })];
    let worlds = [2, 9, 4, 9].map(|length| founding(&plan, &[1, 300, length], &[length]));
    let mut twin = Twin::start(&sized(&gpu!(), Some(1), None), &Arc::new(plan), &worlds);
    twin.advance(3);
    let reports = twin.advance(6);
    let ends: Vec<_> =
        reports.iter().map(|report| (report.status == Status::Faulted, report.tick)).collect();
    assert_eq!(ends, [(true, 2), (false, 6), (true, 4), (false, 6)]);
}

fn lone_system(settings: &str, body: &str) -> Model {
    let manifest = format!(
        r#"{settings}
        params.turns = 0
        kinds.Thing = {{ components = ["Stuff"], count = 1 }}
        systems = [{{ name = "act" }}]"#
    );
    let code = format!(
        "struct Params {{ turns: u32 }}
        struct Stuff {{ word: u32, size: f32 }}
        fn act(stuff: ptr<function, Stuff>) {{ {body} }}"
    );
    Model::from_text(&manifest, &code).unwrap()
}

#[test]
fn a_fault_gives_the_references_error() {
    let gpu = gpu!();
    let cases = [
        (Code::NonFinite, "stuff.size = stuff.size * 1e15 + 1.0;"),
        (Code::IndexRange, "var few = array(1u, 2u, 3u); stuff.word = few[tick()];"),
        (Code::LoopBudget, "while tick() == 2u { spawn_Thing(*stuff); }"),
    ];
    for (code, body) in cases {
        let model = lone_system("loop_budget = 500", body);
        let starts = starts(&model, 2, &[]);
        let runs = [found(&model, gpu.clone(), &starts), found(&model, Reference, &starts)];
        let [actual, expected] = runs.map(|mut run| {
            let error = run.step(9).unwrap_err();
            (error.code(), error.to_string(), run.tick(), run.digests().unwrap())
        });
        assert_eq!(actual, expected);
        assert_eq!(actual.0, code);
    }
}

/// One tick either matches the reference or, on a driver known for it, reports the short loop.
fn assert_whole_or_refused(body: &str, turns: u32) -> Option<Authority> {
    let (gpu, model) = (crate::support::find_gpu()?, lone_system("loop_budget = 2000000", body));
    let starts = starts(&model, 1, &[("turns", turns)]);
    let mut run = found(&model, gpu.clone(), &starts);
    if let Err(error) = run.step(1) {
        assert_eq!(error.code(), Code::DriverLoopLimit, "{error}");
        assert!(gpu.summary().name.contains("llvmpipe") && turns > 65_000, "{error}");
        return None;
    }
    let mut expected = found(&model, Reference, &starts);
    expected.step(1).unwrap();
    assert_eq!(run.digests().unwrap(), expected.digests().unwrap());
    Some(run)
}

#[test]
fn a_long_loop_is_never_cut_short_in_silence() {
    let body = "for (var turn = 0u; turn < params.turns; turn++) { stuff.word = stuff.word * 31u + turn; }";
    for turns in [60_000, 65_530, 65_534, 65_535, 65_536, 65_537, 250_000] {
        assert_whole_or_refused(body, turns);
    }
}

#[test]
fn one_parent_may_have_a_million_births() {
    let body =
        "for (var turn = 0u; turn < params.turns; turn++) { spawn_Thing(Stuff(turn, 0.0)); }";
    for births in [60_000, 1_000_000] {
        if let Some(run) = assert_whole_or_refused(body, births) {
            assert_eq!(run.entities(0), u64::from(births) + 1);
        }
    }
}

#[test]
fn endless_growth_ends_in_an_error_with_the_last_tick_intact() {
    let (gpu, model) = (gpu!(), lone_system("", "spawn_Thing(*stuff); spawn_Thing(*stuff);"));
    let starts = starts(&model, 1, &[]);
    // First the authority's limit stops it, and then the number of buffers that a pass can bind.
    let ends = [(1 << 20, None, Code::MemoryLimit), (u64::MAX, Some(4 << 10), Code::DeviceMemory)];
    for (memory, binding_limit, code) in ends {
        let backend = Arc::new(sized(&gpu, None, binding_limit));
        let limits = Limits { memory, lease_ticks: Some(1), ..Limits::default() };
        let mut run = Authority::new(&model, backend, starts.clone(), limits).unwrap();
        let error = run.step(12).unwrap_err();
        assert_eq!(error.code(), code, "{error}");
        let mut expected = found(&model, Reference, &starts);
        expected.step(run.tick()).unwrap();
        assert!(run.tick() > 3);
        assert_eq!(run.digests().unwrap(), expected.digests().unwrap());
    }
}
