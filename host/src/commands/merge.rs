//! `myriad merge`, and what every sweep does once its runs have ended.

use std::path::PathBuf;

use clap::Args;
use myriad::experiment::{Sweep, Tally, ranges};
use myriad::formats::{NewFile, unwritable};
use myriad::{Code, Error, Result};
use serde_json::json;

use crate::chart::{self, PlotArguments};
use crate::output;
use crate::terminal::{self, counted};

/// A message names this many stretches of runs.
const MOST_NAMED: usize = 100;

#[derive(Args)]
pub struct Merge {
    /// A sweep's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write the runs that have ended so far to partial-runs.csv
    #[arg(long)]
    partial: bool,
    /// Replace a chart that exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    conclusion: Conclusion,
}

#[derive(Args)]
pub struct Conclusion {
    #[command(flatten)]
    plot: PlotArguments,
    /// Print the summary as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Merge {
    pub fn execute(self) -> Result<()> {
        let sweep = Sweep::open(&self.folder)?;
        self.conclusion.check(&sweep)?;
        if !self.partial {
            return self.conclusion.conclude(&sweep, self.overwrite, None);
        }
        let (path, tally) = sweep.merge_partial()?;
        self.conclusion.report(&sweep, &tally, vec![path], self.overwrite, None)
    }
}

impl Conclusion {
    pub fn plots(&self) -> bool {
        self.plot.path().is_some()
    }

    pub fn check_free(&self, overwrite: bool) -> Result<()> {
        self.plot.path().map_or(Ok(()), |path| output::check_free(path, overwrite))
    }

    pub fn check_folder(&self) -> Result<()> {
        self.plot.path().map_or(Ok(()), |path| NewFile::create(path).map(drop))
    }

    /// Refuses a chart that could not be drawn, before any work is done.
    pub fn check(&self, sweep: &Sweep) -> Result<()> {
        self.plot.check(sweep.model())?.map_or(Ok(()), |_| chart::check_sweep(sweep))
    }

    /// Clears the chart's place for a task, which may overwrite nothing.
    pub fn make_way(&self, overwrite: bool) -> Result<()> {
        let old = self.plot.path().filter(|path| overwrite && path.exists());
        old.map_or(Ok(()), |path| {
            std::fs::remove_file(path).map_err(|error| unwritable(path, &error))
        })
    }

    pub fn as_options(&self) -> Result<Vec<String>> {
        self.plot.as_options()
    }

    /// Merges, draws and sums up. `timing` says where and for how long it ran.
    pub fn conclude(&self, sweep: &Sweep, overwrite: bool, timing: Option<String>) -> Result<()> {
        self.report(sweep, &sweep.merge()?, sweep.tables(), overwrite, timing)
    }

    fn report(
        &self,
        sweep: &Sweep,
        tally: &Tally,
        mut files: Vec<PathBuf>,
        overwrite: bool,
        timing: Option<String>,
    ) -> Result<()> {
        if let Some(plot) = self.plot.check(sweep.model())? {
            plot.draw(&chart::of_sweep(sweep, &plot.metrics)?, overwrite)?;
            files.push(plot.path);
        }
        let files: Vec<String> = files.iter().map(|path| path.display().to_string()).collect();
        let Tally { good, stopped, failed, first_failure, missing } = tally;
        let failures = first_failure.as_ref().map(|first| {
            let runs = counted(failed.len() as u64, "run", "runs");
            format!("{runs} failed ({}), the first with {first}", ranges(failed, MOST_NAMED))
        });
        if let Some(failures) = failures.as_ref().filter(|_| *good == 0 && missing.is_empty()) {
            return Err(Error::new(Code::Incomplete, format!("no run succeeded: {failures}"))
                .help(format!("`{}` gives the reason for each", sweep.runs_file().display())));
        }
        failures.iter().for_each(|failures| terminal::notice(failures));
        if self.json {
            let (runs, finished) = (sweep.runs(), good - stopped);
            let line = json!({ "runs": runs, "finished": finished, "stopped": stopped, "failed": failed, "missing": missing, "files": files });
            return terminal::print_json([line]);
        }
        let heading = format!(
            "{}: {} of {}",
            sweep.model().name(),
            counted(sweep.runs(), "run", "runs"),
            counted(sweep.settings(), "setting", "settings")
        );
        let counts =
            [("finished", good - stopped), ("stopped", *stopped), ("failed", failed.len() as u64)];
        let counts = counts
            .iter()
            .filter(|(_, runs)| *runs > 0)
            .map(|(how, runs)| vec![(*how).into(), runs.to_string()]);
        let missing =
            (!missing.is_empty()).then(|| format!("missing: {}", ranges(missing, MOST_NAMED)));
        let heading = [heading].into_iter().chain(timing).collect::<Vec<_>>().join(", ");
        let lines = [heading].into_iter().chain(terminal::table(&counts.collect::<Vec<_>>()));
        terminal::print(lines.chain(missing).chain([format!("results in {}", files.join(", "))]))
    }
}
