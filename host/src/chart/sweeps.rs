//! The chart of a sweep: its settings over time, or its final metrics against each parameter.

use myriad::experiment::{Factor, Sweep};
use myriad::{Code, Error, Result};

use super::{Chart, Column, Line, Scale, of_the_ended};
use crate::terminal::counted;

/// More lines than this cannot be told apart.
const MOST_LINES: u64 = 10;
const MOST_COLUMNS: usize = 12;
/// A parameter with more values than this is cut into bins.
const MOST_POINTS: usize = 50;
const BINS: usize = 20;
/// Values that span more than this factor go on a logarithmic axis, if they lie evenly there.
const WIDE_SPAN: f64 = 50.0;

fn is_over_time(sweep: &Sweep) -> bool {
    sweep.has_series() && sweep.settings() <= MOST_LINES
}

/// Refuses a sweep that has no chart.
pub fn check_sweep(sweep: &Sweep) -> Result<()> {
    match sweep.factors().iter().map(|factor| factor.names.len()).sum() {
        1..=MOST_COLUMNS => Ok(()),
        _ if is_over_time(sweep) => Ok(()),
        0 => Err(Error::new(Code::Usage, "this sweep varies nothing and keeps no series to draw")
            .help("make it again in another folder, with `--every`")),
        varied => {
            let message = format!(
                "a chart shows up to {MOST_COLUMNS} parameters, and this sweep varies {varied}"
            );
            Err(Error::new(Code::Limit, message)
                .help("leave out `--plot`, and draw from `runs.csv`"))
        }
    }
}

pub fn of_sweep(sweep: &Sweep, metrics: &[(usize, String)]) -> Result<Chart> {
    let factors: Vec<(usize, &Factor)> = sweep.factors().iter().enumerate().collect();
    let title = format!("{}, {}", sweep.model().name(), counted(sweep.runs(), "run", "runs"));
    if is_over_time(sweep) {
        let mut lines = lines_of(&factors, metrics);
        let tally = sweep.results(|result| {
            let line = &mut lines[sweep.place_of(result.run).0 as usize - 1];
            result.samples(|tick, values| {
                line.add(metrics, (tick.into(), tick.into()), |at| values[at])
            })
        })?;
        let title = title + &of_the_ended(tally.stopped + tally.failed.len() as u64);
        return Ok(Chart { title, columns: vec![Column::over_time(lines)] });
    }
    let mut axes = Vec::new();
    for (own, factor) in &factors {
        let mut others: Vec<_> = factors.iter().copied().filter(|(at, _)| at != own).collect();
        if sweep.settings() / factor.levels.len() as u64 > MOST_LINES {
            others.clear();
        }
        for (at, name) in factor.names.iter().enumerate() {
            let (scale, places) =
                places(factor.levels.iter().map(|level| level[at].as_str()).collect());
            let column = Column { label: name.clone(), scale, lines: lines_of(&others, metrics) };
            axes.push((*own, others.clone(), places, column));
        }
    }
    sweep.results(|result| {
        let levels = sweep.levels_of(sweep.place_of(result.run).0);
        let values = result.values().unwrap_or_default();
        for (own, others, places, column) in &mut axes {
            let line =
                others.iter().fold(0, |line, (at, other)| line * other.levels.len() + levels[*at]);
            column.lines[line].add(metrics, places[levels[*own]], |at| *values.get(at)?);
        }
        Ok(())
    })?;
    let columns = axes.into_iter().map(|(.., column)| column).collect();
    Ok(Chart { title: format!("{title}, each at its end"), columns })
}

/// A line for each combination of these factors' levels. The last factor changes fastest.
fn lines_of(factors: &[(usize, &Factor)], metrics: &[(usize, String)]) -> Vec<Line> {
    let labels = factors.iter().fold(vec![Vec::new()], |labels: Vec<Vec<String>>, (_, factor)| {
        let parts = |level: &Vec<String>| -> Vec<String> {
            factor
                .names
                .iter()
                .zip(level)
                .map(|(name, value)| format!("{name} = {value}"))
                .collect()
        };
        let longer = |label: &Vec<String>| -> Vec<_> {
            factor.levels.iter().map(|level| [label.clone(), parts(level)].concat()).collect()
        };
        labels.iter().flat_map(longer).collect()
    });
    labels.into_iter().map(|label| Line::new(label.join(", "), metrics)).collect()
}

/// The axis for these values, and the bin and the place of each.
fn places(values: Vec<&str>) -> (Scale, Vec<(u64, f64)>) {
    let Ok(numbers) = values.iter().map(|value| value.parse()).collect::<Result<Vec<f64>, _>>()
    else {
        let names: indexmap::IndexSet<&str> = values.iter().copied().collect();
        let positions = values.iter().filter_map(|value| names.get_index_of(value));
        let places = positions.map(|at| (at as u64, at as f64)).collect();
        return (Scale::Categories(names.iter().map(|name| (*name).into()).collect()), places);
    };
    let mut sorted = numbers.clone();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    let [least, middle, most] = [0, sorted.len() / 2, sorted.len() - 1].map(|at| sorted[at]);
    let is_logarithmic = least > 0.0 && most > WIDE_SPAN * least && middle < most / 4.0;
    let bins = if sorted.len() > MOST_POINTS { BINS } else { sorted.len() };
    let place = |number: f64| {
        let rank = sorted.partition_point(|other| *other < number);
        ((rank * bins / sorted.len()) as u64, if is_logarithmic { number.log10() } else { number })
    };
    let scale = if is_logarithmic { Scale::Logarithmic } else { Scale::Linear };
    (scale, numbers.iter().copied().map(place).collect())
}
