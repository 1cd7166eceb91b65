//! A run that someone steers. It is a function of its origin and its actions, so it can be taken
//! back, sent down another branch, and replayed without a window.

mod journal;

use std::path::{Path, PathBuf};

use myriad::{Code, Error, Model, Parameters, Result, Runtime, Simulation, Snapshot, Start};

pub use journal::{Action, Change, Journal, ModelText, Origin};

pub struct Steered {
    runtime: Runtime,
    origin: Origin,
    /// That of the origin, whose file may be replaced.
    saved: Option<Snapshot<'static>>,
    /// In order. Those after the present are made when their ticks come.
    actions: Vec<Action>,
    made: usize,
    first_tick: u32,
    simulation: Simulation,
}

/// A run, and what else its path told.
pub struct Opened {
    pub run: Steered,
    /// The path of a model's own files, which may be edited.
    pub folder: Option<PathBuf>,
    /// Where a journal ended.
    pub last_tick: Option<u32>,
}

fn digests_of(simulation: &mut Simulation) -> Result<Vec<String>> {
    Ok(simulation.digests()?.iter().map(ToString::to_string).collect())
}

impl Opened {
    /// Opens a model, a snapshot or a journal. Only a model takes a seed and settings.
    pub fn at(path: &Path, runtime: &Runtime, seed: Option<u64>, set: &[String]) -> Result<Self> {
        let is_text = |own: &std::ffi::OsStr| {
            ["toml", "wgsl"].iter().any(|text| own.eq_ignore_ascii_case(text))
        };
        let is_bundled = myriad_shaders::bundled_names().any(|own| Path::new(own) == path);
        if is_bundled || !path.is_file() || path.extension().is_some_and(is_text) {
            let folder = (!is_bundled).then(|| journal::anchored(path));
            // Errors name the files as the user did.
            let model = Model::load(folder.as_deref().unwrap_or(path))
                .map_err(|error| Model::load(path).err().unwrap_or(error))?;
            let mut parameters = model.parameters();
            set.iter().try_for_each(|setting| parameters.assign(setting))?;
            let run = Steered::found(runtime, &model, seed.unwrap_or(1), &parameters)?;
            return Ok(Self { run, folder, last_tick: None });
        }
        if seed.is_some() || !set.is_empty() {
            let message = format!("`{}` has its own seed and parameters", path.display());
            return Err(Error::new(Code::Usage, message).help("leave out `--seed` and `--set`"));
        }
        if Journal::is_named_so(path) {
            let journal = Journal::read(path)?;
            return Ok(Self {
                run: Steered::replay(runtime, &journal)?,
                folder: None,
                last_tick: Some(journal.tick),
            });
        }
        let saved = runtime.load(path)?;
        let origin =
            Origin::Snapshot { file: journal::anchored(path), digests: saved_digests(&saved) };
        Ok(Self {
            run: Steered::begin(runtime, origin, Some(saved), Vec::new())?,
            folder: None,
            last_tick: None,
        })
    }
}

fn saved_digests(saved: &Snapshot) -> Vec<String> {
    saved.worlds.iter().map(|world| world.digest.to_string()).collect()
}

impl Steered {
    pub fn found(
        runtime: &Runtime,
        model: &Model,
        seed: u64,
        parameters: &Parameters,
    ) -> Result<Self> {
        let simulation = runtime.start(model, [Start { seed, parameters: parameters.clone() }])?;
        Ok(Self::of(runtime, Origin::founding(model, seed, parameters), None, simulation))
    }

    fn of(
        runtime: &Runtime,
        origin: Origin,
        saved: Option<Snapshot<'static>>,
        simulation: Simulation,
    ) -> Self {
        Self {
            runtime: runtime.clone(),
            origin,
            saved,
            actions: Vec::new(),
            made: 0,
            first_tick: simulation.tick(),
            simulation,
        }
    }

    /// Stands at the start of a journal.
    pub fn replay(runtime: &Runtime, journal: &Journal) -> Result<Self> {
        let mut saved = None;
        if let Origin::Snapshot { file, digests } = &journal.origin
            && saved_digests(saved.insert(runtime.load(file)?)) != *digests
        {
            let message = format!(
                "`{}` is no longer the snapshot that the journal began from",
                file.display()
            );
            return Err(Error::new(Code::Journal, message).help("put that snapshot back"));
        }
        Self::begin(runtime, journal.origin.clone(), saved, journal.actions.clone())
    }

    fn begin(
        runtime: &Runtime,
        origin: Origin,
        saved: Option<Snapshot<'static>>,
        actions: Vec<Action>,
    ) -> Result<Self> {
        let simulation = start(runtime, &origin, saved.as_ref())?;
        let mut run = Self { actions, ..Self::of(runtime, origin, saved, simulation) };
        run.make_due_actions().map(|()| run)
    }

    /// For reading. A change that is made here is in no journal.
    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    pub fn tick(&self) -> u32 {
        self.simulation.tick()
    }

    pub fn first_tick(&self) -> u32 {
        self.first_tick
    }

    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// Runs from one to `ticks` ticks.
    pub fn advance(&mut self, ticks: u32) -> Result<()> {
        self.make_due_actions()?;
        let to_next = self.actions.get(self.made).map_or(u32::MAX, |next| next.tick - self.tick());
        self.simulation.advance(ticks.min(to_next), false)?;
        self.make_due_actions()
    }

    /// Runs until so many ticks have run in all, and tells `progress` each tick that it reaches.
    pub fn run_to(&mut self, tick: u32, progress: impl Fn(u32)) -> Result<()> {
        while self.tick() < tick {
            self.advance(tick - self.tick())?;
            progress(self.tick());
        }
        Ok(())
    }

    fn make_due_actions(&mut self) -> Result<()> {
        while let Some(action) =
            self.actions.get(self.made).filter(|own| own.tick <= self.simulation.tick())
        {
            match &action.change {
                Change::Set { name, value } => self.simulation.set_parameter(name, value)?,
                Change::Reload(text) => drop(self.simulation.reload(&text.compile()?)?),
            }
            self.made += 1;
        }
        Ok(())
    }

    /// Sets a parameter now. Actions that were still to come are dropped.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.simulation.set_parameter(name, value)?;
        // A slider that is dragged while the run is paused counts once.
        if let Some(Action { tick, change: Change::Set { name: last, .. } }) =
            self.actions[..self.made].last()
            && (*tick, last.as_str()) == (self.tick(), name)
        {
            self.made -= 1;
        }
        self.note(Change::Set { name: name.into(), value: value.into() });
        Ok(())
    }

    /// As [`Steered::set`], for an edited model. Returns notes on what became of the state.
    pub fn reload(&mut self, model: &Model) -> Result<Vec<String>> {
        let notes = self.simulation.reload(model)?;
        self.note(Change::Reload(ModelText::of(model.files())));
        Ok(notes)
    }

    fn note(&mut self, change: Change) {
        self.actions.truncate(self.made);
        self.actions.push(Action { tick: self.tick(), change });
        self.made += 1;
    }

    /// Takes on other actions, and goes back as far as it must to reach `tick` under them.
    pub fn turn_towards(&mut self, actions: Vec<Action>, tick: u32) -> Result<()> {
        let shared =
            self.actions[..self.made].iter().zip(&actions).take_while(|(a, b)| a == b).count();
        let to_undo = self.actions[shared..self.made].first().map(|own| i64::from(own.tick) - 1);
        let to_make = actions.get(shared).map(|own| i64::from(own.tick));
        let back =
            [to_undo, to_make].into_iter().flatten().fold(tick.min(self.tick()).into(), i64::min);
        let made = match u32::try_from(back)
            .ok()
            .filter(|back| *back >= self.simulation.earliest_tick())
        {
            Some(back) => {
                if back < self.tick() {
                    self.simulation.rewind(back)?;
                }
                actions[..shared].partition_point(|own| own.tick <= back)
            }
            None => {
                self.simulation = start(&self.runtime, &self.origin, self.saved.as_ref())?;
                0
            }
        };
        (self.actions, self.made) = (actions, made);
        self.make_due_actions()
    }

    /// All that led to the present.
    pub fn journal(&mut self) -> Result<Journal> {
        let digests = digests_of(&mut self.simulation)?;
        Ok(Journal::new(
            self.origin.clone(),
            self.actions[..self.made].into(),
            self.tick(),
            digests,
        ))
    }
}

fn start(runtime: &Runtime, origin: &Origin, saved: Option<&Snapshot>) -> Result<Simulation> {
    let Origin::Founding { model, seed, set } = origin else {
        return runtime.resume(saved.expect("such an origin comes with its snapshot"));
    };
    let model = model.compile()?;
    let mut parameters = model.parameters();
    set.iter().try_for_each(|setting| parameters.assign(setting))?;
    runtime.start(&model, [Start { seed: *seed, parameters }])
}

#[cfg(test)]
mod tests {
    use myriad::Device;

    use super::*;

    #[test]
    fn any_steering_replays_to_the_same_digest() {
        let runtime = Runtime::open(&Device::Reference.into()).unwrap();
        let model = Model::load("microbes").unwrap();
        let mut edited = model.files().clone();
        edited.code[0] = myriad::SourceFile::new(
            "model.wgsl",
            &edited.code[0].text().replace("params.upkeep", "0.5 * params.upkeep"),
        );
        let versions = [model.clone(), Model::from_files(edited).unwrap()];
        let mut parameters = model.parameters();
        parameters.set("founders", 30).unwrap();
        for seed in 0..20 {
            let (mut random, mut branches) = (fastrand::Rng::with_seed(seed), vec![Vec::new()]);
            let mut run = Steered::found(&runtime, &model, seed, &parameters).unwrap();
            for _ in 0..25 {
                branches.push(run.actions().to_vec());
                let goal = random.u32(0..12);
                match random.u8(0..5) {
                    0 => run.set("upkeep", &(random.f32() / 9.0).to_string()).unwrap(),
                    1 => run.set("birth", &(random.f32() / 9.0).to_string()).unwrap(),
                    2 => drop(run.reload(&versions[random.usize(0..2)]).unwrap()),
                    _ => {
                        run.turn_towards(random.choice(&branches).unwrap().clone(), goal).unwrap();
                        run.run_to(goal, drop).unwrap();
                        assert_eq!(run.tick(), goal);
                    }
                }
                let journal = run.journal().unwrap();
                let mut again = Steered::replay(&runtime, &journal).unwrap();
                again.run_to(journal.tick, drop).unwrap();
                assert_eq!(again.journal().unwrap(), journal, "seed {seed}");
                assert_eq!(
                    again.simulation().starts().to_vec(),
                    run.simulation().starts().to_vec()
                );
            }
        }
    }
}
