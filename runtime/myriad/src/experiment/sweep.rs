//! A sweep: its plan, which is fixed once it is in its folder, and the runs that follow from it.

use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use myriad_formats::{TableFormat, already_exists, unwritable};
use myriad_kernel::{Code, Error, Result};
use myriad_world::{InputFile, Model, Parameters};
use serde::{Deserialize, Serialize};

use super::design::{self, Factor, is_input};
use super::file::{Experiment, typed};
use super::provenance::{Provenance, read_record};
use super::stop;
use crate::Snapshot;

/// The most runs in one sweep.
const MOST_RUNS: u64 = 100_000_000;
const MOST_FILE_SETS: usize = 100_000;
/// R, JavaScript and `jq` read every number as a double, which holds this many bits exactly.
const SEED_BITS: u32 = 53;

const PLAN_FILE: &str = "sweep.json";
pub(super) const PARTS: &str = "parts";
pub(super) const PARTIAL: &str = "partial-runs";

/// All that decides a sweep's results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    /// The tick at which runs end, which for forks is more than they run.
    pub until: u32,
    pub replicates: u32,
    pub seed: u64,
    pub paired: bool,
    pub every: Option<NonZeroU32>,
    pub events: bool,
    pub stop: Vec<String>,
    pub format: TableFormat,
    #[serde(flatten)]
    pub provenance: Provenance,
    pub factors: Vec<Factor>,
}

/// A sweep in its folder. Runs count from 1, by setting and then by replicate.
#[derive(Debug)]
pub struct Sweep {
    pub(super) folder: PathBuf,
    pub(super) plan: Plan,
    pub(super) model: Model,
    inputs: Vec<InputFile>,
}

impl Sweep {
    /// [Plans](Sweep::plan) an experiment, and [settles](Sweep::settle) it in its folder.
    pub fn create(folder: &Path, experiment: &Experiment, overwrite: bool) -> Result<Self> {
        Self::plan(folder, experiment)?.settle(overwrite)
    }

    /// Checks an experiment and all its files, and writes nothing.
    pub fn plan(folder: &Path, experiment: &Experiment) -> Result<Self> {
        plan(folder, experiment)?.checked()
    }

    /// Writes the plan in its folder. If the same one is there already, it goes on. Another one's
    /// results are refused, or with `overwrite` removed.
    pub fn settle(self, overwrite: bool) -> Result<Self> {
        let folder = &self.folder.clone();
        let path = folder.join(PLAN_FILE);
        // Shards that start together may each find the others' work, but never before the plan.
        let (has_parts, mut tables) = (self.has_parts(), self.written_by(&self.plan));
        let taken = tables.iter().find(|table| table.exists()).cloned();
        let there: Option<Plan> = path.exists().then(|| read_record(&path).ok()).flatten();
        if there.as_ref() == Some(&self.plan) {
            return Ok(self);
        }
        if (has_parts || path.exists()) && !overwrite {
            let message = format!("`{}` holds the results of another sweep", folder.display());
            return Err(Error::new(Code::Io, message).help(format!(
                "choose another folder, or pass `--overwrite`; `myriad sweep --out {}` goes on with that sweep",
                folder.display()
            )));
        }
        tables.extend(there.iter().flat_map(|plan| self.written_by(plan)));
        tables.retain(|table| table.exists());
        let inputs = self.inputs.iter().map(|own| (own.name.as_str(), Path::new(&own.file)));
        tables
            .iter()
            .try_for_each(|table| myriad_formats::check_spares_inputs(table, inputs.clone()))?;
        if let Some(table) = taken.filter(|_| !overwrite) {
            return Err(already_exists(&table));
        }
        if overwrite && (has_parts || path.exists() || !tables.is_empty()) {
            self.remove_parts()?;
            tables.sort();
            tables.dedup();
            tables.iter().try_for_each(|own| {
                fs::remove_file(own).map_err(|error| unwritable(own, &error))
            })?;
        }
        fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
        myriad_formats::NewFile::write_json(&path, &self.plan, overwrite).map(|()| self)
    }

    /// The sweep that was planned in `folder`, with the model's text as it was then.
    pub fn open(folder: &Path) -> Result<Self> {
        if !Self::is_in(folder) {
            return Err(Error::new(
                Code::Usage,
                format!("there is no sweep in `{}`", folder.display()),
            )
            .help("give the folder that `myriad sweep MODEL --out` made"));
        }
        let plan: Plan = read_record(&folder.join(PLAN_FILE))?;
        Self { folder: folder.into(), model: plan.provenance.model()?, plan, inputs: Vec::new() }
            .checked()
    }

    /// Whether a sweep has been planned in `folder`.
    pub fn is_in(folder: &Path) -> bool {
        folder.join(PLAN_FILE).is_file()
    }

    /// Whether any shard has left its work.
    pub fn has_parts(&self) -> bool {
        self.folder.join(PARTS).exists()
    }

    /// The input files that were read to plan it, unless it was only opened.
    pub fn inputs(&self) -> &[InputFile] {
        &self.inputs
    }

    fn checked(self) -> Result<Self> {
        let Plan { factors, replicates, stop, .. } = &self.plan;
        stop::rule(&self.model, stop)?;
        let runs =
            factors.iter().fold(f64::from(*replicates), |runs, own| runs * own.levels.len() as f64);
        let is_ragged =
            |own: &Factor| own.levels.iter().any(|level| level.len() != own.names.len());
        if (1.0..=MOST_RUNS as f64).contains(&runs) && !factors.iter().any(is_ragged) {
            return Ok(self);
        }
        let message = format!("the sweep has {runs} runs, and must have from 1 to {MOST_RUNS}");
        Err(Error::new(Code::Limit, message)
            .help("change the replicates or the values, or sample a hypercube"))
    }

    /// The tables that a merge under some plan writes in this folder. `runs.csv` is the last.
    pub(super) fn tables_of(&self, plan: &Plan) -> Vec<PathBuf> {
        let wanted = [
            ("metrics", plan.every.is_some()),
            ("events", plan.events),
            ("runs", plan.format != TableFormat::Csv),
        ];
        let others = wanted.iter().filter(|(_, is_wanted)| *is_wanted);
        others
            .map(|(name, _)| self.table_path(name, plan.format))
            .chain([self.runs_file()])
            .collect()
    }

    /// Those, and that of a partial merge.
    fn written_by(&self, plan: &Plan) -> Vec<PathBuf> {
        [self.tables_of(plan), vec![self.table_path(PARTIAL, TableFormat::Csv)]].concat()
    }

    pub(super) fn table_path(&self, name: &str, format: TableFormat) -> PathBuf {
        self.folder.join(name).with_extension(format.extension())
    }

    /// Its folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What it was made from.
    pub fn provenance_mut(&mut self) -> &mut Provenance {
        &mut self.plan.provenance
    }

    /// Its factors. From one setting to the next, the last changes fastest.
    pub fn factors(&self) -> &[Factor] {
        &self.plan.factors
    }

    /// Whether it keeps the metrics along the way.
    pub fn has_series(&self) -> bool {
        self.plan.every.is_some()
    }

    /// How many settings it has.
    pub fn settings(&self) -> u64 {
        self.plan.factors.iter().map(|factor| factor.levels.len() as u64).product()
    }

    /// How many runs it has.
    pub fn runs(&self) -> u64 {
        self.settings() * u64::from(self.plan.replicates)
    }

    /// A run's setting and replicate, each from 1.
    pub fn place_of(&self, run: u64) -> (u64, u32) {
        let replicates = u64::from(self.plan.replicates);
        ((run - 1) / replicates + 1, ((run - 1) % replicates) as u32 + 1)
    }

    /// The level of each factor in a setting.
    pub fn levels_of(&self, setting: u64) -> Vec<usize> {
        let digits = self.plan.factors.iter().rev().scan(setting - 1, |rest, factor| {
            let levels = factor.levels.len() as u64;
            Some((std::mem::replace(rest, *rest / levels) % levels) as usize)
        });
        let mut levels: Vec<usize> = digits.collect();
        levels.reverse();
        levels
    }

    /// Gives `parameters` the values of a setting. `place` says where a file is to be found.
    pub(super) fn apply(
        &self,
        setting: u64,
        parameters: &mut Parameters,
        place: impl Fn(&str) -> PathBuf,
    ) -> Result<()> {
        for (factor, level) in self.plan.factors.iter().zip(self.levels_of(setting)) {
            for (name, value) in factor.names.iter().zip(&factor.levels[level]) {
                match is_input(parameters, name) {
                    true => parameters.set(name, place(value).display())?,
                    false => parameters.set(name, value)?,
                }
            }
        }
        Ok(())
    }

    /// All that a setting's seeds are hashed from, but for the replicate. `docs/formats.md` gives it.
    pub(super) fn seed_hasher(&self, parameters: &Parameters) -> Result<blake3::Hasher> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("myriad run seed 1\n{}\n", self.plan.seed).as_bytes());
        if !self.plan.paired {
            let inputs = self.model.inputs(parameters)?.iter();
            let inputs = inputs.map(|input| (input.name.as_str(), input.values.clone()));
            let mut entries: Vec<_> = parameters.bits().chain(inputs).collect();
            entries.sort();
            for (name, value) in entries {
                hasher.update(format!("{name}={value}\n").as_bytes());
            }
        }
        Ok(hasher)
    }
}

pub(super) fn seed(setting: &blake3::Hasher, replicate: u32) -> u64 {
    let hash = setting.clone().update(format!("{replicate}\n").as_bytes()).finalize();
    u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash is longer")) % (1 << SEED_BITS)
}

fn plan(folder: &Path, experiment: &Experiment) -> Result<Sweep> {
    let saved = experiment
        .from
        .as_ref()
        .map(|path| Snapshot::load(path, crate::machine::default_memory_limit()));
    let saved = saved.transpose()?;
    let (model, mut base) = match (&experiment.model, &saved) {
        (Some(model), None) => {
            Model::load(model).map(|model| (model.clone(), model.parameters()))?
        }
        (None, Some(saved)) => (saved.model()?, saved.worlds[0].start.parameters.clone()),
        _ => {
            return Err(Error::new(
                Code::Usage,
                "a sweep needs either a model or a snapshot to go on from",
            )
            .help("give one of them; a snapshot holds its own model"));
        }
    };
    if saved.iter().flat_map(|saved| &saved.worlds).any(|world| world.start.parameters != base) {
        return Err(Error::new(
            Code::Usage,
            "the worlds of the snapshot differ in their parameters",
        )
        .help("fork from a snapshot whose worlds differ only in their seeds"));
    }
    let until = saved.as_ref().map_or(0, |saved| saved.tick).checked_add(experiment.ticks);
    let until = until.ok_or_else(|| {
        Error::new(Code::Overflow, format!("a world can run {} ticks in all", u32::MAX))
            .help("run fewer")
    })?;
    for (name, value) in &experiment.set {
        base.set(name, design::resolved(&base, name, &typed(value), experiment.folder_of(name)))?;
    }
    let factors = design::factors(experiment, &base)?;
    if let Some(saved) = &saved {
        check_forks(&model, &saved.worlds[0].start.parameters, &base, &factors)?;
    }
    // An input that is varied need not have a file of its own.
    factors.iter().try_for_each(|factor| factor.apply(0, &mut base))?;
    let mut provenance = Provenance::new(folder, &model, &base, experiment.from.as_deref())?;
    // A run that may stop need not outlast its time series.
    let sure_to_reach = if experiment.stop.is_empty() { until } else { 0 };
    let inputs = read_inputs(&model, &base, &factors, sure_to_reach)?;
    for input in inputs.iter().filter(|input| provenance.reads(&input.name)).collect::<Vec<_>>() {
        provenance.add_file(folder, &input.file)?;
    }
    // Every process works from the recorded text, so that even their messages are alike.
    let model = provenance.model()?;
    let Experiment { replicates, seed, paired, every, events, format, .. } = *experiment;
    let stop = experiment.stop.clone();
    let plan =
        Plan { until, replicates, seed, paired, every, events, stop, format, provenance, factors };
    Ok(Sweep { folder: folder.into(), plan, model, inputs })
}

/// Refuses a value that a running world cannot take, or that would have no effect on it.
fn check_forks(
    model: &Model,
    saved: &Parameters,
    base: &Parameters,
    factors: &[Factor],
) -> Result<()> {
    let ends = factors.iter().flat_map(|own| [(own, 0), (own, own.levels.len() - 1)]);
    let settings = ends.map(|(factor, level)| {
        let mut parameters = base.clone();
        factor.apply(level, &mut parameters).map(|()| parameters)
    });
    for parameters in settings.chain([Ok(base.clone())]) {
        let parameters = parameters?;
        model.check_change(saved, &parameters)?;
        if let Some(name) = model.idle_changes(saved, &parameters).first() {
            let message =
                format!("no tick reads `{name}`, so it cannot change a run that has begun");
            return Err(Error::new(Code::Parameter, message).help("sweep the model from its start"));
        }
    }
    Ok(())
}

/// Reads each combination of files that some run will, so that a bad one is refused at once.
fn read_inputs(
    model: &Model,
    base: &Parameters,
    factors: &[Factor],
    until: u32,
) -> Result<Vec<InputFile>> {
    let mut combinations = vec![Vec::new()];
    for factor in factors {
        let files = |level: &'_ Vec<String>| -> Vec<(String, String)> {
            let values = factor.names.iter().cloned().zip(level.iter().cloned());
            values.filter(|(name, _)| is_input(base, name)).collect()
        };
        let choices: IndexSet<_> = factor.levels.iter().map(files).collect();
        let longer =
            |known: &Vec<_>| Vec::from_iter(choices.iter().map(|own| [&known[..], own].concat()));
        combinations = combinations.iter().flat_map(longer).take(MOST_FILE_SETS + 1).collect();
    }
    if combinations.len() > MOST_FILE_SETS {
        let message =
            format!("the sweep has more than {MOST_FILE_SETS} combinations of input files");
        return Err(Error::new(Code::Limit, message).help("split it"));
    }
    let mut inputs = IndexMap::new();
    for combination in combinations {
        let mut parameters = base.clone();
        combination.iter().try_for_each(|(name, file)| parameters.set(name, file))?;
        model.check_series(&parameters, until)?;
        let read = model.inputs(&parameters)?.iter();
        inputs.extend(read.map(|own| ((own.name.clone(), own.file.clone()), own.clone())));
    }
    Ok(inputs.into_values().collect())
}
