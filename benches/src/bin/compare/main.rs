//! Prints the benchmarks' tables as Markdown. `cargo xtask` runs this.

mod arguments;
mod ratios;
mod scaling;

use std::error::Error;
use std::process::ExitCode;

use myriad_benches::Threads;

use crate::arguments::{Arguments, Mode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn run() -> Result<()> {
    let arguments = Arguments::parse(std::env::args().skip(1))?;
    if arguments.mode == Mode::Help {
        println!("{}", arguments::USAGE);
        return Ok(());
    }
    let threads = Threads::start(arguments.threads)?;
    match arguments.mode {
        Mode::Scaling => scaling::print_table(&arguments, &threads),
        Mode::Sample(size) => scaling::print_sample(&arguments, size, &threads),
        _ => ratios::print_table(&arguments, &threads),
    }
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

fn print_row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

fn print_header(titles: &[&str]) {
    println!("| {} |\n|{}", titles.join(" | "), "---|".repeat(titles.len()));
}
