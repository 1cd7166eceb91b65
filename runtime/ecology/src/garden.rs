//! Tries phenotypes, each alone in a small world, all in one batch.

use myriad::recipe::Cancellation;
use myriad::{Code, Error, Model, Result, Runtime, Snapshot, Start, State};

use crate::Phenotype;

/// The version of the trial. Each score in an archive or a ledger is recorded with it.
pub const EVALUATOR: u32 = 1;
/// A trial begins with one organism for so many cells, so that it has room to grow.
const CELLS_PER_FOUNDER: f64 = 3.0;

/// What came of a trial.
#[derive(Clone, Debug)]
pub enum Trial {
    /// How many were born in it, with its founders.
    Scored(f32),
    /// It used more organism-ticks than `trial_budget`.
    TimedOut,
    /// One of its ticks was rejected.
    Failed(Error),
}

/// A common garden: every phenotype meets the same land and the same draws.
pub struct Garden {
    model: Model,
    /// The last world that was founded, before any phenotype was put in it.
    blank: Option<(Start, State<'static>)>,
}

impl Garden {
    /// For `genesis`, or a model that is made from it.
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self { model: model.without_steward()?, blank: None })
    }

    /// Tries each phenotype under the conditions of the world that has this start. A cancelled
    /// evaluation is `E_INTERRUPTED`, and gives nothing.
    pub fn evaluate(
        &mut self,
        runtime: &Runtime,
        world: &Start,
        phenotypes: &[Phenotype],
        cancellation: &Cancellation,
    ) -> Result<Vec<Trial>> {
        if phenotypes.is_empty() {
            return Ok(Vec::new());
        }
        let ticks = parameter(world, "trial_ticks")? as u32;
        match self.run(runtime, world, phenotypes, (ticks, cancellation)) {
            // A fault rejects the tick of the whole batch, so halves are tried until it stands alone.
            Err(error) if is_a_fault(&error) && phenotypes.len() == 1 => {
                Ok(vec![Trial::Failed(error)])
            }
            Err(error) if is_a_fault(&error) => {
                let halves = phenotypes.chunks(phenotypes.len().div_ceil(2));
                Ok(halves
                    .map(|half| self.evaluate(runtime, world, half, cancellation))
                    .collect::<Result<Vec<_>>>()?
                    .concat())
            }
            outcome => outcome,
        }
    }

    fn run(
        &mut self,
        runtime: &Runtime,
        world: &Start,
        phenotypes: &[Phenotype],
        (ticks, cancellation): (u32, &Cancellation),
    ) -> Result<Vec<Trial>> {
        let (model, (start, blank)) = (self.model.clone(), self.blank(runtime, world)?);
        let planted = |phenotype: &Phenotype| {
            let mut state = blank.borrowed();
            for (path, value) in &phenotype.0 {
                let (_, at) = model.field("Phenotype", &format!("Phenotype.{path}"))?;
                state.tables[at.table.index()][at.column.index()] = vec![value.to_bits()].into();
            }
            Ok(state)
        };
        let states = phenotypes.iter().map(planted).collect::<Result<_>>()?;
        let snapshot = Snapshot::new(&model, 0, &vec![start.clone(); phenotypes.len()], states);
        let mut trials = runtime.resume_model(&model, &snapshot)?;
        while trials.tick() < ticks {
            if cancellation.is_cancelled() {
                return Err(Error::new(Code::Interrupted, "the trials were cancelled")
                    .help("nothing was admitted"));
            }
            trials.advance(ticks - trials.tick(), false)?;
        }
        let measurement = trials.measure()?;
        let outcome = |world| match trials.stopped_after(world) {
            Some(_) => Trial::TimedOut,
            None => Trial::Scored(measurement.get(world, "births").unwrap_or_default() as f32),
        };
        Ok((0..phenotypes.len()).map(outcome).collect())
    }

    fn blank(&mut self, runtime: &Runtime, world: &Start) -> Result<&(Start, State<'static>)> {
        let (mut start, size) = (world.clone(), parameter(world, "trial_size")?);
        let settings = [
            ("size", size),
            ("founders", (size * size / CELLS_PER_FOUNDER).ceil()),
            ("strains", 1.0),
            ("candidates", 0.0),
            ("niches", 1.0),
            ("work_limit", parameter(world, "trial_budget")?),
        ];
        settings.into_iter().try_for_each(|(name, value)| start.parameters.set(name, value))?;
        // The journal keeps the score.
        start.parameters.set("on.lineage_journal", true)?;
        if self.blank.as_ref().is_none_or(|(known, _)| *known != start) {
            runtime.start(&self.model, [start])?.read_worlds(|start, state| {
                self.blank = Some((start.clone(), state.clone().into_owned()));
                Ok(())
            })?;
        }
        Ok(self.blank.as_ref().expect("it has been founded"))
    }
}

/// Whether it would happen on any machine.
fn is_a_fault(error: &Error) -> bool {
    use Code::{Argument, IndexRange, InvalidValue, LoopBudget, NonFinite, Overflow, StaleEntity};
    matches!(
        error.code(),
        Argument | IndexRange | InvalidValue | LoopBudget | NonFinite | Overflow | StaleEntity
    )
}

pub(crate) fn parameter(start: &Start, name: &str) -> Result<f64> {
    start.parameters.get(name).ok_or_else(|| {
        Error::new(Code::Parameter, format!("the steward `genesis` needs the parameter `{name}`"))
            .help("begin from the bundled model `genesis`")
    })
}
