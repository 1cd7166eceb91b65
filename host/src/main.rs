//! The `myriad` program.

mod arguments;
mod chart;
mod commands;
mod course;
mod events_file;
mod inputs;
mod output;
mod outputs;
#[cfg_attr(not(feature = "viewer"), allow(unused, reason = "only a window pans and picks"))]
mod picture;
mod saves;
mod showing;
mod signals;
mod slurm;
mod spread;
#[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "only a window steers"))]
mod steering;
mod summary;
mod terminal;
#[cfg(feature = "viewer")]
mod viewer;
mod watch;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use myriad::{Code, Error};

/// Runs simulations written in WGSL, with the same bits on any GPU or CPU.
#[derive(Parser)]
#[command(name = "myriad", version)]
enum Command {
    /// Run a model
    Run(commands::run::Run),
    /// Watch a model in a window: steer it, inspect it and rewind it
    View(commands::view::View),
    /// Draw a run as PNG frames or an animation, without a display
    Render(commands::render::Render),
    /// Repeat what was done by hand in a window, and check the digest
    Replay(commands::replay::Replay),
    /// Go on from a snapshot
    Resume(commands::resume::Resume),
    /// Say where two snapshots differ
    Diff(commands::diff::Diff),
    /// Run a model many times, over values of its parameters, here or on a cluster
    Sweep(commands::sweep::SweepCommand),
    /// Put the shards of a sweep together, or say which runs are missing
    Merge(commands::merge::Merge),
    /// Repeat a run or a sweep from its record, and check that the results are the same
    Verify(commands::verify::Verify),
    /// Write a commented model to start from
    New(commands::new::New),
    /// Check a model and its input files without running it
    Check(commands::check::Check),
    /// Show a model's schedule: what runs in which order, what waits for what, and why
    Explain(commands::explain::Explain),
    /// Show where a model's data lives, and how well it fills its room
    Stats(commands::stats::Stats),
    /// Run a model on two executors, and report where they first differ
    Parity(commands::parity::Parity),
    /// List this machine's devices, and check that each gives the right bits
    Doctor(commands::doctor::Doctor),
    /// Time the bundled models on this machine, pass by pass
    Bench(commands::bench::Bench),
    /// List the bundled models
    Models(commands::models::Models),
    /// Print a script that completes commands and options in a shell
    Completions(commands::completions::Completions),
}

fn main() -> ExitCode {
    quiet_mesa();
    let outcome = Command::try_parse().map_err(usage_error).and_then(|command| match command {
        Command::Run(run) => run.execute(),
        Command::View(view) => view.execute(),
        Command::Render(render) => render.execute(),
        Command::Replay(replay) => replay.execute(),
        Command::Completions(completions) => completions.execute(),
        Command::Resume(resume) => resume.execute(),
        Command::Diff(diff) => diff.execute(),
        Command::Sweep(sweep) => sweep.execute(),
        Command::Merge(merge) => merge.execute(),
        Command::Verify(verify) => verify.execute(),
        Command::New(new) => new.execute(),
        Command::Check(check) => check.execute(),
        Command::Explain(explain) => explain.execute(),
        Command::Stats(stats) => stats.execute(),
        Command::Parity(parity) => parity.execute(),
        Command::Doctor(doctor) => doctor.execute(),
        Command::Bench(bench) => bench.execute(),
        Command::Models(models) => models.execute(),
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    terminal::report(&error);
    ExitCode::from(match (error.code(), signals::received()) {
        (Code::Usage, _) => 2,
        // As a shell reports a program that the signal has killed.
        (Code::Interrupted, Some(signal)) => 128 + signal,
        _ => 1,
    })
}

/// Gives a mistake on the command line a code, like any other. Help and the version end here.
fn usage_error(error: clap::Error) -> Error {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.render().to_string();
    let (message, help) = text.split_once("\n\n").unwrap_or((&text, "see `myriad --help`"));
    let help: Vec<&str> = help.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    Error::new(Code::Usage, message.trim_start_matches("error: ")).help(help.join("\n"))
}

/// Where there is no desktop, Mesa's device-selection layer prints an error that means nothing.
#[allow(unsafe_code)]
fn quiet_mesa() {
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: `main` calls this first, before there is any other thread to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
