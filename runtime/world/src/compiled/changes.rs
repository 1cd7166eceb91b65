//! What it means to change the parameters of a world that has begun.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Input, Op};
use myriad_kernel::{Code, Error, Field, Result};

use super::Model;
use crate::model::{Parameters, Start, Starts};
use crate::plan::Step;

impl Model {
    /// Refuses parameters with which a running world cannot go on, such as another size of grid.
    pub fn check_change(&self, before: &Parameters, after: &Parameters) -> Result<()> {
        if before == after {
            return Ok(());
        }
        [before, after].into_iter().try_for_each(|parameters| self.check(parameters))?;
        let grids = self.declarations().schema.grids.iter();
        let mut sides = grids.flat_map(|grid| grid.size.iter().map(move |side| (grid, side)));
        let Some((grid, side)) = sides.find(|(_, side)| side.value(before) != side.value(after))
        else {
            return Ok(());
        };
        let message = format!("the grid `{}` cannot change its size once it has begun", grid.name);
        Err(Error::new(Code::Parameter, message)
            .help(format!("leave {} as it was, or start a new run", side.source())))
    }

    /// Refuses starts with which some running worlds cannot go on.
    pub fn check_starts(&self, old: &Starts, new: &[Start]) -> Result<()> {
        if new.len() != old.len() {
            let message = format!("{} starts cannot serve {} worlds", new.len(), old.len());
            return Err(Error::new(Code::Usage, message).help("give one for each world"));
        }
        let changes = || (0..new.len()).map(|at| (old.parameters(at), &new[at].parameters));
        changes().try_for_each(|(old, new)| self.check_change(old, new))?;
        if changes().any(|(old, new)| old.files() != new.files()) {
            return Err(Error::new(Code::Parameter, "a running world cannot read another file")
                .help("fork a snapshot of it with the new parameters, and resume that"));
        }
        Ok(())
    }

    /// The parameters whose change no tick or metric can notice, such as a count of founders.
    pub fn idle_changes<'p>(&self, before: &Parameters, after: &'p Parameters) -> Vec<&'p str> {
        if self.steward().is_some() {
            return Vec::new();
        }
        let plan = self.plan(false);
        let passes = plan.tick.iter().chain(&plan.measure).filter_map(|step| match step {
            Step::Pass(pass) => Some(&pass.kernel.insts),
            _ => None,
        });
        let read = passes.flatten().filter_map(|inst| match inst.op {
            Op::Input(Input::Constant(at)) => Some(at as usize),
            _ => None,
        });
        let read = BTreeSet::from_iter(read);
        let as_read = |parameters: &Parameters| {
            let (all, _) = self.constants().found(self.declarations(), 0, parameters).ok()?;
            Some(Vec::from_iter(read.iter().map(|at| all[*at])))
        };
        let is_idle = |field: &&Field| {
            let alone = before.with_field(field, &after.words()[field.word..]);
            alone != *before && as_read(&alone) == as_read(before)
        };
        let fields = after.layout().fields.iter().filter(|_| before.layout() == after.layout());
        fields.filter(is_idle).map(|field| field.path.as_str()).collect()
    }
}
