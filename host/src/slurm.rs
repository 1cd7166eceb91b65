//! `--slurm`: a sweep as a job array, with a shard for each task.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use clap::Args;
use myriad::experiment::{Shard, Sweep, ranges};
use myriad::formats::{NewFile, unreadable, unwritable};
use myriad::{Code, Error, Result};

use crate::terminal::{self, counted};

/// Enough to pay on most clusters, and few enough for their limits on jobs.
const USUAL_TASKS: u64 = 16;
/// The options of `sbatch` that would run other tasks, or another script.
const OWN_OPTIONS: [&str; 3] = ["--array", "-a", "--wrap"];

#[derive(Args)]
pub struct SlurmArguments {
    /// Submit it to Slurm as a job array. Options after `--` go to sbatch
    #[arg(long)]
    slurm: bool,
    /// How many tasks the array has [default: 16, or one for each run]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..))]
    tasks: Option<u32>,
    /// How many of them may run at once [default: all]
    #[arg(long, value_name = "N", requires = "slurm", value_parser = clap::value_parser!(u32).range(1..))]
    at_once: Option<u32>,
    /// Options for sbatch, such as --time=2:00:00 --cpus-per-task=8 --wait
    #[arg(last = true, value_name = "SBATCH OPTIONS", requires = "slurm")]
    sbatch: Vec<String>,
}

impl SlurmArguments {
    pub fn is_wanted(&self) -> bool {
        self.slurm
    }

    pub fn check(&self) -> Result<()> {
        match self.sbatch.iter().find(|given| OWN_OPTIONS.iter().any(|own| given.starts_with(own)))
        {
            Some(given) => Err(Error::new(Code::Usage, format!("`{given}` cannot go to sbatch"))
                .help("shape the array with `--tasks` and `--at-once`")),
            None => Ok(()),
        }
    }

    /// Submits the shards that have not finished. Each runs `myriad sweep` with `options`.
    pub fn submit(&self, sweep: &Sweep, options: &[String]) -> Result<()> {
        let tasks = self.tasks.map_or(USUAL_TASKS, u64::from).min(sweep.runs()) as u32;
        let mut wanted = Vec::new();
        for task in 1..=tasks {
            wanted
                .extend((!sweep.has_finished(Shard::new(task, tasks)?)).then_some(u64::from(task)));
        }
        // With every shard finished, one task is left to merge them.
        wanted.extend(wanted.is_empty().then_some(1));
        let folder =
            sweep.folder().canonicalize().map_err(|error| unreadable(sweep.folder(), &error))?;
        let logs = folder.join("slurm");
        fs::create_dir_all(&logs).map_err(|error| unwritable(&logs, &error))?;
        let job = logs.join("job.sh");
        NewFile::write(&job, script(&folder, tasks, options)?.as_bytes(), true)?;

        let at_once = self.at_once.map(|most| format!("%{most}")).unwrap_or_default();
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--parsable", "--job-name=myriad", "--requeue", "--open-mode=append"]);
        sbatch.arg(format!("--array={}{at_once}", ranges(&wanted, usize::MAX)));
        sbatch.arg(format!("--output={}", log_pattern(&logs)?));
        // Later options win, so the user's come last.
        let output = sbatch
            .args(&self.sbatch)
            .arg(&job)
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output();
        let output = output.map_err(|error| {
            Error::new(Code::Slurm, format!("cannot run `sbatch`: {error}"))
                .help("submit from a node of the cluster; for another scheduler, use `--shard`")
        })?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let id = printed
            .lines()
            .last()
            .and_then(|line| line.split(';').next()?.trim().parse::<u64>().ok());
        match (id, output.status.success()) {
            (Some(id), true) => terminal::print([
                format!(
                    "Slurm job {id} has {} for {}, with its logs in {}",
                    counted(wanted.len() as u64, "task", "tasks"),
                    counted(sweep.runs(), "run", "runs"),
                    sweep.folder().join("slurm").display()
                ),
                format!("the last to finish writes {}", sweep.runs_file().display()),
            ]),
            (Some(id), false) => Err(Error::new(Code::Slurm, format!("a task of job {id} failed"))
                .help(format!(
                    "see the logs in `{}`; the same command submits what is left",
                    logs.display()
                ))),
            // As after `--test-only`.
            (None, true) => terminal::print(printed.lines().map(String::from)),
            (None, false) => Err(Error::new(Code::Slurm, "sbatch did not take the job")
                .help("its reason is above; if the array is too large, lower `--tasks`")),
        }
    }
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::new(Code::Usage, format!("the path `{}` is not UTF-8", path.display()))
            .help("rename it")
    })
}

/// In a pattern of Slurm's, `%%` is a per cent sign, and a backslash turns all symbols off.
fn log_pattern(logs: &Path) -> Result<String> {
    match text(logs)? {
        logs if logs.contains('\\') => {
            Err(Error::new(Code::Usage, format!("Slurm cannot log to `{logs}`"))
                .help("choose a folder without a backslash in its path"))
        }
        logs => Ok(format!("{}/%A_%a.log", logs.replace('%', "%%"))),
    }
}

/// Users' text is only in quotes, and after the first command, where `sbatch` reads no directive.
fn script(folder: &Path, tasks: u32, options: &[String]) -> Result<String> {
    let program = std::env::current_exe().map_err(|error| unreadable("myriad".as_ref(), &error))?;
    let words = [text(&program)?, "sweep", "--out", text(folder)?]
        .into_iter()
        .chain(options.iter().map(String::as_str));
    let command = shlex::try_join(words).expect("no argument has a zero byte");
    // Without CPU binding, a task would otherwise take every core of its node.
    let has_threads = options.iter().any(|option| option.starts_with("--threads"));
    let threads = if has_threads { "" } else { " --threads \"${SLURM_CPUS_PER_TASK:-1}\"" };
    Ok(format!(
        "#!/bin/sh\n\
         # One shard of a sweep. A task that is requeued, or submitted again, goes on where it stopped.\n\
         exec {command} --shard \"$SLURM_ARRAY_TASK_ID/{tasks}\"{threads}\n"
    ))
}
