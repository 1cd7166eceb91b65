//! `--out`: the metrics of every world after every tick, as CSV.

use myriad::{Measurement, Model, Simulation};

pub fn heading(model: &Model) -> Vec<u8> {
    lines([["seed", "tick"].into_iter().chain(model.metric_names()).map(as_text)])
}

pub fn rows(simulation: &Simulation, measurement: &Measurement) -> Vec<u8> {
    let worlds = simulation.starts().iter().zip(&measurement.worlds).enumerate();
    let has_run =
        |world: usize| simulation.stopped_after(world).is_none_or(|last| measurement.tick <= last);
    lines(worlds.filter(|(world, _)| has_run(*world)).map(|(_, (start, values))| {
        [start.seed.to_string(), measurement.tick.to_string()]
            .into_iter()
            .chain(values.iter().map(ToString::to_string))
    }))
}

fn lines(records: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written = records.into_iter().try_for_each(|record| writer.write_record(record));
    written.ok().and_then(|()| writer.into_inner().ok()).expect("memory takes every record")
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe marks it as text.
fn as_text(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{name}")
    } else {
        name.to_owned()
    }
}
