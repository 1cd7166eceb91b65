//! The runs of a shard that are under way, saved so that an interruption loses little of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use myriad_formats::unwritable;
use myriad_kernel::Result;
use myriad_world::pool::{Job, Origin};

use super::journal::{Done, Journal};
use super::runner::Runner;
use super::shard::Shard;
use super::sweep::Sweep;
use crate::{Runtime, Snapshot};

const ENDING: &str = ".snapshot";
/// The section that gives each world's run, and where its rows so far are in the journal.
const RUNS: &str = "sweep";

impl Sweep {
    /// A snapshot has one tick, so runs at different ticks are in different files.
    pub(super) fn save_under_way(
        &self,
        shard: Shard,
        pool: &mut Runner,
        journal: &mut Journal,
    ) -> Result<()> {
        journal.sync()?;
        let mut by_tick: BTreeMap<u32, (Vec<_>, Vec<_>, Vec<_>)> = BTreeMap::new();
        for (job, state) in pool.under_way()? {
            let (runs, starts, states) = by_tick.entry(state.tick).or_default();
            runs.push((job.id, journal.earlier(job.id)));
            starts.push(job.start);
            states.push(state);
        }
        let mut kept = Vec::new();
        for (tick, (runs, starts, states)) in by_tick {
            let mut snapshot = Snapshot::new(&self.model, tick, &starts, states);
            let section = serde_json::to_vec(&runs).expect("it is plain data");
            snapshot.sections.insert(RUNS.into(), section.into());
            kept.push(self.part(shard, &format!("{tick}{ENDING}")));
            snapshot.save(&kept[kept.len() - 1])?;
        }
        self.remove_saved(shard, |path| !kept.iter().any(|own| own == path))
    }

    pub(super) fn remove_saved(
        &self,
        shard: Shard,
        is_stale: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let mut stale =
            self.parts(ENDING)?.into_iter().filter(|(own, path)| *own == shard && is_stale(path));
        stale.try_for_each(|(_, path)| {
            fs::remove_file(&path).map_err(|error| unwritable(&path, &error))
        })
    }

    /// The saved runs that have not ended since, by their numbers. A run that cannot be taken up
    /// only starts over, so that is a notice and no error.
    pub(super) fn load_under_way(
        &self,
        shard: Shard,
        runtime: &Runtime,
        (journal, done): (&mut Journal, &Done),
        mut notice: impl FnMut(&str),
    ) -> Result<BTreeMap<u64, Job>> {
        let mut jobs: BTreeMap<u64, Job> = BTreeMap::new();
        for (_, path) in self.parts(ENDING)?.into_iter().filter(|(own, _)| *own == shard) {
            let mut load = || {
                let snapshot = runtime.load(&path)?;
                let runs =
                    snapshot.sections.get(RUNS).and_then(|own| serde_json::from_slice(own).ok());
                let runs: Vec<(u64, Vec<u64>)> = runs.unwrap_or_default();
                let worlds = snapshot.starts().into_iter().zip(snapshot.states(&self.model)?);
                for ((id, earlier), (start, state)) in runs.into_iter().zip(worlds) {
                    let known = jobs.get(&id).and_then(|job| job.origin.as_ref());
                    let is_latest = known.is_none_or(|known| known.state.tick < state.tick);
                    if id <= self.runs()
                        && !done.has(id)
                        && is_latest
                        && journal.take_up(id, earlier)
                    {
                        let origin = Origin {
                            parameters: start.parameters.clone(),
                            state: state.into_owned(),
                        };
                        jobs.insert(
                            id,
                            Job { id, start, origin: Some(Arc::new(origin)), is_resumed: true },
                        );
                    }
                }
                Result::<()>::Ok(())
            };
            if let Err(error) = load() {
                notice(&format!("some runs start over: {error}"));
            }
        }
        Ok(jobs)
    }
}
