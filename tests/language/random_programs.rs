//! Random systems give the same bits, or the same error, on every executor.
//!
//! `MYRIAD_PROGRAMS=5000..6000` runs the programs of those seeds in place of the usual ones.
//! Nearly all the time goes into compiling them, so `MYRIAD_SKIP=cpu,gpu,driver` can leave out
//! any of those, and try far more programs on the rest.

use std::collections::HashSet;
use std::ops::Range;

use myriad::Code;
use myriad_tests::start_with;

use crate::driver::{Row, driver};
use crate::executors::{Executor, executors};
use crate::generator::{Dialect, Program};
use crate::pack::{Pack, input_fields, output_fields};

fn is_skipped(name: &str) -> bool {
    std::env::var("MYRIAD_SKIP").is_ok_and(|names| names.split(',').any(|skipped| skipped == name))
}

fn chosen_executors() -> impl Iterator<Item = Executor> {
    executors().into_iter().filter(|executor| !is_skipped(&executor.to_string()))
}

fn chosen_seeds() -> Option<Range<u64>> {
    let text = std::env::var("MYRIAD_PROGRAMS").ok()?;
    let range =
        text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    Some(range.expect("MYRIAD_PROGRAMS is a range such as 5000..6000"))
}

/// Checks every pack, and prints what `differences` finds before it fails.
fn check(usual: Range<u64>, dialect: Dialect, mut differences: impl FnMut(&Pack) -> Vec<String>) {
    let seeds = chosen_seeds().unwrap_or(usual);
    // A faulty pack is started many times, and each start costs more the larger it is.
    let per_pack = if dialect == Dialect::Faulty { 5 } else { 20 };
    let mut found = 0;
    for first in seeds.clone().step_by(per_pack as usize) {
        let own = first..seeds.end.min(first + per_pack);
        let pack = Pack::new(own.clone(), dialect);
        for difference in pack.map_or_else(|refusal| vec![refusal], |pack| differences(&pack)) {
            println!("{dialect:?} {difference}");
            found += 1;
        }
        println!("ran {dialect:?} programs {own:?}");
    }
    assert_eq!(found, 0, "the differences are printed above");
}

fn difference(program: &Program, place: &str, found: &[f64], expected: &[f64]) -> Option<String> {
    assert_eq!(found.len(), expected.len());
    let row = (0..found.len()).find(|row| found[*row].to_bits() != expected[*row].to_bits())?;
    let Program { seed, source } = program;
    let (found, expected) = (found[row], expected[row]);
    Some(format!(
        "program {seed} differs in row {row}: {found} on {place}, not {expected}\n{source}"
    ))
}

/// Runs a pack on every executor, and on the bare driver too if `is_portable`.
fn differing_bits(pack: &Pack, is_portable: bool) -> Vec<String> {
    let mut fields: Vec<String> = pack.programs.iter().flat_map(output_fields).collect();
    let outputs = fields.len();
    fields.extend(input_fields());
    let start = pack.model.start(pack.programs[0].seed);
    let mut runs = chosen_executors().map(|executor| {
        let columns = executor.columns(&pack.model, start.clone(), &fields);
        (
            executor,
            columns.unwrap_or_else(|error| {
                panic!("on {executor}, from seed {}: {error:?}", start.seed)
            }),
        )
    });
    let (_, expected) = runs.next().expect("the reference is first");
    let mut differences = Vec::new();
    for (executor, found) in runs {
        assert_eq!(found[outputs..], expected[outputs..], "the inputs on {executor}");
        differences.extend((0..outputs).filter_map(|at| {
            difference(&pack.programs[at / 2], &executor.to_string(), &found[at], &expected[at])
        }));
    }
    if let Some(driver) = driver().filter(|_| is_portable && !is_skipped("driver")) {
        // These programs read no floats, so every input can be taken as an integer.
        let row = |row: usize| std::array::from_fn(|at| expected[outputs + at][row] as i64 as u32);
        let rows: Vec<Row> = (0..expected[0].len()).map(row).collect();
        for (program, expected) in pack.programs.iter().zip(expected.iter().step_by(2)) {
            let found: Vec<f64> =
                driver.traces(program, &rows).into_iter().map(f64::from).collect();
            differences.extend(difference(program, "the bare driver", &found, expected));
        }
    }
    differences
}

#[test]
fn integer_programs_agree_everywhere_and_with_their_unlowered_source() {
    check(0..80, Dialect::Integers, |pack| differing_bits(pack, true));
}

#[test]
fn programs_of_the_whole_language_agree_everywhere() {
    check(100..220, Dialect::Full, |pack| differing_bits(pack, false));
}

#[test]
fn faulty_programs_end_in_one_error_everywhere() {
    let mut endings = HashSet::new();
    check(240..270, Dialect::Faulty, |pack| {
        let mut differences = Vec::new();
        // One row shows a fault that a device misses or invents, and many show which comes first.
        let trials = [(1, 1.0), (2, 1.0), (3, 3.0), (4, 40.0)];
        for (program, (seed, rows)) in
            pack.programs.iter().flat_map(|it| trials.map(|trial| (it, trial)))
        {
            let settings = [("chosen", program.seed as f64), ("rows", rows)];
            let start = start_with(&pack.model, 4 * program.seed + seed, &settings);
            let mut runs = chosen_executors().map(|executor| {
                (executor, executor.columns(&pack.model, start.clone(), &output_fields(program)))
            });
            let (_, expected) = runs.next().expect("the reference is first");
            endings.insert(expected.as_ref().err().map(myriad::Error::code));
            let expected = format!("{expected:?}");
            differences.extend(runs.filter(|(_, found)| format!("{found:?}") != expected).map(
                |(executor, found)| {
                    let Program { seed, source } = program;
                    format!(
                        "program {seed} differs: {found:?} on {executor}, not {expected}\n{source}"
                    )
                },
            ));
        }
        differences
    });
    let required = [None, Some(Code::IndexRange), Some(Code::LoopBudget), Some(Code::NonFinite)];
    let has_each = required.iter().all(|ending| endings.contains(ending));
    assert!(has_each || chosen_seeds().is_some(), "the programs ended only in {endings:?}");
}
