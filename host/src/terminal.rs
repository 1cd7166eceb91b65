//! What the program writes: results to standard output, and all else to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use miette::{GraphicalReportHandler, GraphicalTheme};
use myriad::{Code, Error, Result};
use serde::Serialize;

/// A longer line of source is named, and not shown.
const LONGEST_SHOWN_LINE: usize = 400;

/// Prints results. A reader that has had enough, such as `head`, is no error.
pub fn print(lines: impl IntoIterator<Item = String>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match lines.into_iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(Code::Io, format!("cannot write to standard output: {error}"))
                .help("check where it is redirected"))
        }
        _ => Ok(()),
    }
}

/// Prints each value as one line of JSON.
pub fn print_json(values: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
    print(
        values
            .into_iter()
            .map(|value| serde_json::to_string(&value).expect("results are plain data")),
    )
}

pub fn notice(text: &str) {
    write_to_stderr(&format!("note: {text}\n"));
}

pub fn report(error: &Error) {
    let theme =
        if io::stderr().is_terminal() { GraphicalTheme::default() } else { GraphicalTheme::none() };
    write_to_stderr(&as_text(error, theme));
}

#[cfg(feature = "viewer")]
pub fn as_plain_text(error: &Error) -> String {
    as_text(error, GraphicalTheme::none())
}

fn as_text(error: &Error, theme: GraphicalTheme) -> String {
    let is_too_wide = |location: &&myriad::Location| {
        location.file.text().lines().any(|line| line.len() > LONGEST_SHOWN_LINE)
    };
    let shown = match error.location().filter(is_too_wide) {
        Some(location) => error.clone().at(None).prefixed(&format!("{location}: ")),
        None => error.clone(),
    };
    let mut text = String::new();
    let rendered = GraphicalReportHandler::new_themed(theme)
        .with_wrap_lines(false)
        .render_report(&mut text, &shown);
    rendered.map_or_else(|_| format!("{error:?}\n"), |()| text)
}

fn write_to_stderr(text: &str) {
    // There is nowhere left to say that standard error has failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// A bar that shows only on a terminal, and leaves no trace.
fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}

pub fn progress(ticks: u32) -> ProgressBar {
    bar(ticks.into(), "{wide_bar} tick {human_pos} of {human_len}, {msg}, {eta} left")
}

pub fn progress_of_runs() -> ProgressBar {
    bar(0, "{wide_bar} run {human_pos} of {human_len}, {eta} left")
}

/// Rows as lines, with the first column to the left and the others to the right.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match (column, width(column)) {
            (0, width) => format!("  {cell:<width$}"),
            (_, width) => format!("  {cell:>width$}"),
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// `1 tick`, `2 ticks`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", indicatif::HumanCount(count), if count == 1 { one } else { many })
}

/// Prints something as text, or as one line of JSON.
pub fn print_report(
    report: &(impl std::fmt::Display + serde::Serialize),
    as_json: bool,
) -> Result<()> {
    let text = if as_json {
        serde_json::to_string(report).expect("it is plain data")
    } else {
        report.to_string()
    };
    print(text.lines().map(str::to_owned))
}
