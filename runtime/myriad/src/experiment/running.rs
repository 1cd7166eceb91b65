//! Makes the runs of a sweep.

use std::sync::Arc;
use std::time::{Duration, Instant};

use myriad_formats::{NewFile, TableOptions, Wanted, read_table};
use myriad_kernel::{Code, Error, Result};
use myriad_world::pool::{Ended, Job, Listener, Origin, Pool, Protocol};
use myriad_world::{Event, MetricValue, Parameters, Start};

use super::journal::{End, Journal};
use super::provenance::VERSION;
use super::runner::{InTurn, Runner};
use super::shard::Shard;
use super::stop;
use super::sweep::{self, Sweep};
use super::tables::Figures;
use crate::recovery::Recovery;
use crate::{Device, Runtime};

/// Enough worlds to keep a thread busy for much longer than it takes to start a batch.
const CPU_BYTES_PER_THREAD: u64 = 32 << 20;
/// Enough to fill a GPU, and no more than a small one has.
const GPU_BYTES: u64 = 1 << 30;
const DONE: &str = "done";

/// Follows a sweep as it runs. `()` lets it run to its end in silence.
pub trait Watcher: Send {
    /// So many of so many runs have ended. Returns whether to go on.
    fn progress(&mut self, _ended: u64, _all: u64) -> bool {
        true
    }

    /// Something went wrong, and has been worked around.
    fn notice(&mut self, _text: &str) {}

    /// How often the runs that are under way are saved. They also are when it says not to go on.
    fn checkpoint_interval(&self) -> Duration {
        Duration::from_secs(600)
    }
}

impl Watcher for () {}

/// Turns the numbers of runs into jobs, reading each setting's files once.
struct Jobs<'a, I> {
    sweep: &'a Sweep,
    runs: I,
    base: Parameters,
    /// The worlds that replicates fork from, in turn.
    origins: Vec<Arc<Origin>>,
    setting: Option<(u64, Parameters, blake3::Hasher)>,
}

impl<'a, I> Jobs<'a, I> {
    fn new(sweep: &'a Sweep, runtime: &Runtime, runs: I) -> Result<Self> {
        let (provenance, folder, model) = (&sweep.plan.provenance, &sweep.folder, &sweep.model);
        provenance.check_files(folder)?;
        let mut origins = Vec::new();
        if let Some(saved) = provenance.load_snapshot(folder, runtime)? {
            for (start, state) in saved.starts().into_iter().zip(saved.states(model)?) {
                origins.push(Arc::new(Origin {
                    parameters: start.parameters,
                    state: state.into_owned(),
                }));
            }
        }
        let mut base = origins.first().map_or(model.parameters(), |own| own.parameters.clone());
        provenance.apply(&mut base, |file| provenance.locate(folder, file))?;
        Ok(Self { sweep, runs, base, origins, setting: None })
    }

    fn job(&mut self, id: u64) -> Result<Job> {
        let (sweep, (setting, replicate)) = (self.sweep, self.sweep.place_of(id));
        if self.setting.as_ref().is_none_or(|(known, ..)| *known != setting) {
            let mut parameters = self.base.clone();
            sweep.apply(setting, &mut parameters, |file| {
                sweep.plan.provenance.locate(&sweep.folder, file)
            })?;
            let hasher = sweep.seed_hasher(&parameters)?;
            self.setting = Some((setting, parameters, hasher));
        }
        let (_, parameters, hasher) = self.setting.as_ref().expect("it was just made");
        let start = Start { seed: sweep::seed(hasher, replicate), parameters: parameters.clone() };
        let origin = (replicate as usize - 1).checked_rem(self.origins.len());
        Ok(Job { id, start, origin: origin.map(|at| self.origins[at].clone()), is_resumed: false })
    }
}

impl<I: Iterator<Item = u64>> Iterator for Jobs<'_, I> {
    type Item = Result<Job>;

    fn next(&mut self) -> Option<Result<Job>> {
        self.runs.next().map(|run| self.job(run))
    }
}

impl Sweep {
    fn pool(&self, runtime: &Runtime) -> Result<Runner> {
        let plan = &self.plan;
        let stop = stop::rule(&self.model, &plan.stop)?;
        let protocol =
            Protocol { until: plan.until, every: plan.every, has_events: plan.events, stop };
        let bytes = match runtime.device() {
            Device::Gpu => GPU_BYTES,
            _ => CPU_BYTES_PER_THREAD * runtime.pool.current_num_threads() as u64,
        };
        let (model, backend) = (self.model.clone(), runtime.backend_for(&self.model)?);
        Ok(match model.steward() {
            Some(_) => Runner::InTurn(
                InTurn { model, runtime: runtime.clone(), protocol, running: None }.into(),
            ),
            None => {
                Runner::Pool(Pool::new(&model, backend, runtime.limits, bytes, protocol).into())
            }
        })
    }

    /// Makes the runs of a shard that have not ended yet. Returns `false` if the watcher stopped it.
    pub fn run(&self, runtime: &Runtime, shard: Shard, watcher: &mut dyn Watcher) -> Result<bool> {
        if self.plan.provenance.myriad != VERSION {
            let message =
                format!("the sweep was planned by Myriad {}", self.plan.provenance.myriad);
            return Err(
                Error::new(Code::Verify, message).help("go on with that version, or start anew")
            );
        }
        let (mut runtime, mut recovery) = (runtime.clone(), Recovery::default());
        loop {
            match runtime.pool.install(|| self.run_on(&runtime, shard, watcher)) {
                Ok(is_done) => return Ok(is_done),
                // Runs are at many ticks, so any second failure of a GPU counts as one at the same.
                Err(error) => runtime = recovery.replacement(&runtime, error, 0)?,
            }
            for notice in recovery.notices.drain(..) {
                watcher.notice(notice.trim_start_matches("at tick 0, "));
            }
        }
    }

    fn run_on(&self, runtime: &Runtime, shard: Shard, watcher: &mut dyn Watcher) -> Result<bool> {
        let (mut journal, done) = Journal::open(self, shard)?;
        let resumed = self
            .load_under_way(shard, runtime, (&mut journal, &done), |text| watcher.notice(text))?;
        let (runs, taken_up) = (shard.runs(self.runs()), Vec::from_iter(resumed.keys().copied()));
        let (all, before) =
            (runs.clone().count(), runs.clone().filter(|run| done.has(*run)).count());
        let new = runs.filter(|run| !done.has(*run) && taken_up.binary_search(run).is_err());
        let mut jobs = resumed.into_values().map(Ok).chain(Jobs::new(self, runtime, new)?);
        let (mut pool, mut last_save) = (self.pool(runtime)?, Instant::now());
        while pool.advance(&mut jobs, &mut journal)? {
            journal.flush()?;
            let goes_on = watcher.progress(before as u64 + journal.ended, all as u64);
            if !goes_on || last_save.elapsed() >= watcher.checkpoint_interval() {
                self.save_under_way(shard, &mut pool, &mut journal)?;
                last_save = Instant::now();
            }
            if !goes_on {
                return Ok(false);
            }
        }
        journal.sync()?;
        self.remove_saved(shard, |_| true)?;
        NewFile::write(&self.part(shard, DONE), b"", true).map(|()| true)
    }

    /// Whether a shard has made all its runs.
    pub fn has_finished(&self, shard: Shard) -> bool {
        self.part(shard, DONE).exists()
    }

    /// Whether all the shards of this count have.
    pub fn has_finished_with(&self, shard: Shard) -> bool {
        shard.siblings().all(|own| self.has_finished(own))
    }

    /// Makes some runs again, or else all, and refuses a result that is not in `runs.csv`.
    /// Returns how many it made, unless the watcher stopped it.
    pub fn verify(
        &self,
        runtime: &Runtime,
        runs: &[u64],
        watcher: &mut dyn Watcher,
    ) -> Result<Option<u64>> {
        if let Some(run) = runs.iter().find(|run| !(1..=self.runs()).contains(run)) {
            return Err(Error::new(Code::Usage, format!("there is no run {run}"))
                .help(format!("the runs are 1 to {}", self.runs())));
        }
        let (mut figures, own) = (Figures::of(self)?, ["run", "seed", "tick", "status", "digest"]);
        let columns = figures.columns.clone();
        let names =
            Vec::from_iter(own.into_iter().chain(columns.iter().map(|(name, _)| name.as_str())));
        let table = read_table(&self.runs_file(), Wanted::All(&names), &TableOptions::default())?;
        self.check_tables()?;
        let mut rows = vec![None; self.runs() as usize + 1];
        for row in 0..table.rows() {
            let run = table.text(row, 0).parse().ok().and_then(|run: usize| rows.get_mut(run));
            *run.ok_or_else(|| {
                table.error(row, 0, "is not a run").help("use the file as it was written")
            })? = Some(row);
        }
        let all = if runs.is_empty() { 1..=self.runs() } else { 1..=runs.len() as u64 };
        let chosen = all.clone().map(|at| runs.get(at as usize - 1).copied().unwrap_or(at));
        runtime.pool.install(|| {
            let (mut jobs, mut pool) = (Jobs::new(self, runtime, chosen)?, self.pool(runtime)?);
            let (mut ends, mut checked) =
                (Ends { conditions: &self.plan.stop, all: Vec::new() }, 0);
            loop {
                let has_more = pool.advance(&mut jobs, &mut ends)?;
                for (run, end) in ends.all.drain(..) {
                    let End { seed, tick, status, digest, .. } = &end;
                    let recorded =
                        rows[run as usize].map(|row| [1, 2, 3, 4].map(|at| table.text(row, at)));
                    let show = |[seed, tick, status, digest]: [&str; 4]| {
                        format!("seed {seed}, {status} after {tick} ticks {digest}")
                    };
                    let (was, is) = (
                        recorded.map_or("nothing".into(), show),
                        show([&seed.to_string(), &tick.to_string(), status, digest]),
                    );
                    if was != is {
                        return Err(self.plan.provenance.mismatch(
                            &format!("run {run}"),
                            &was,
                            &is,
                        ));
                    }
                    let row = rows[run as usize].expect("it was recorded");
                    for (at, ((name, sort), is)) in
                        columns.iter().zip(figures.texts(run, &end)?).enumerate()
                    {
                        let was = table.text(row, own.len() + at);
                        if sort.parse(&was.to_lowercase()) != sort.parse(&is) {
                            return Err(self.plan.provenance.mismatch(
                                &format!("`{name}` of run {run}"),
                                was,
                                &is,
                            ));
                        }
                    }
                    checked += 1;
                }
                if !has_more || !watcher.progress(checked, *all.end()) {
                    return Ok((!has_more).then_some(checked));
                }
            }
        })
    }
}

/// Hears only how runs end.
struct Ends<'a> {
    conditions: &'a [String],
    all: Vec<(u64, End)>,
}

impl Listener for Ends<'_> {
    fn sample(&mut self, _: &Job, _: u32, _: &[MetricValue]) {}

    fn event(&mut self, _: &Job, _: u32, _: &Event) {}

    fn end(&mut self, job: &Job, tick: u32, outcome: Result<Ended>) {
        self.all.push((job.id, End::new(job, tick, outcome, self.conditions)));
    }
}
