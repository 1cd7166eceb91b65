//! What a session does on each order.

use std::path::Path;

use myriad::{Code, Model, Parameters, Result};

use super::Session;
use crate::output;
use crate::steering::{Opened, Steered};
use crate::viewer::messages::{Order, Panel};
use crate::viewer::pace::Pace;

const TIMED_TICKS: u32 = 10;

/// Whether the second makes the first pointless, as the moves of a slider do.
fn is_overtaken(first: &Order, second: &Order) -> bool {
    match (first, second) {
        (Order::Set { name: first, .. }, Order::Set { name: second, .. }) => first == second,
        (Order::GoTo(_), Order::GoTo(_)) => true,
        _ => false,
    }
}

impl Session {
    pub(super) fn obey_all(&mut self, orders: Vec<Order>) {
        let mut orders = orders.into_iter().peekable();
        while let Some(order) = orders.next() {
            if !orders.peek().is_some_and(|next| is_overtaken(&order, next)) {
                self.attempt(matches!(order, Order::Click { .. }), |own| own.obey(order));
            }
            self.report.orders_done += 1;
        }
    }

    fn obey(&mut self, order: Order) -> Result<()> {
        if !matches!(
            order,
            Order::Speed(_) | Order::Show { .. } | Order::Click { .. } | Order::Panel(_)
        ) {
            self.report.error = None;
        }
        let settings = &mut self.report.settings;
        match order {
            Order::Play(is_playing) => {
                (settings.is_playing, self.goal, self.pace) = (is_playing, None, Pace::new())
            }
            Order::Step => {
                settings.is_playing = false;
                self.goal = Some(self.goal.unwrap_or(self.run.tick()).saturating_add(1));
            }
            Order::Speed(speed) => (settings.speed, self.pace) = (speed, Pace::new()),
            Order::GoTo(tick) => self.go_to(self.branches.current, tick)?,
            Order::Branch(branch) => {
                self.go_to(branch.min(self.branches.all.len() - 1), u32::MAX)?
            }
            Order::Reset { seed } => self.reset(seed)?,
            Order::Set { name, value } => self.set(&name, &value)?,
            Order::Show { layer, is_shown } => drop(self.shown.insert(layer, is_shown)),
            Order::Click { frame, lens, at } => {
                self.pick = frame.pick(&self.stage, &lens, at)?;
                settings.panel = if self.pick.is_some() { Panel::Inspect } else { settings.panel };
            }
            Order::Panel(panel) => settings.panel = panel,
            Order::TimePasses => {
                // On a copy, because the clocks need ticks of their own.
                let simulation = self.run.simulation();
                let saved = simulation.snapshot()?;
                let mut copy = simulation.runtime().resume_model(simulation.model(), &saved)?;
                drop(saved);
                copy.step(1)?;
                self.report.times = Some(copy.time_steps(TIMED_TICKS)?);
            }
            Order::SaveSnapshot { path, overwrite } => {
                self.save(&path, overwrite, |run| run.simulation().save(&path))?
            }
            Order::SaveJournal { path, overwrite } => {
                self.save(&path, overwrite, |run| run.journal()?.write(&path, overwrite))?
            }
            Order::Open(path) => {
                let Opened { run, folder, last_tick } =
                    Opened::at(&path, &self.runtime, None, &[])?;
                (self.run, settings.is_playing) = (run, false);
                self.report.note = format!("Opened {}", path.display());
                self.shown.clear();
                self.watch(folder);
                self.begin_run(last_tick)?;
            }
            Order::DismissError => {}
        }
        Ok(())
    }

    fn go_to(&mut self, branch: usize, tick: u32) -> Result<()> {
        let wanted = &self.branches.all[branch];
        let tick = tick.min(wanted.last_tick).max(self.run.first_tick());
        self.run.turn_towards(wanted.actions.clone(), tick)?;
        (self.branches.current, self.report.settings.is_playing, self.goal) =
            (branch, false, Some(tick));
        Ok(())
    }

    /// Those of the run, with the values that wait for a reset.
    pub(super) fn wanted_parameters(&mut self) -> Parameters {
        let mut parameters = self.run.simulation().starts().parameters(0).clone();
        // An edit can take a parameter away.
        self.waiting.retain(|name, value| parameters.set(name, value).is_ok());
        parameters
    }

    /// Founds a new world, from the files as they are now if they compile.
    fn reset(&mut self, seed: u64) -> Result<()> {
        let (wanted, running) = (self.wanted_parameters(), self.run.simulation().model().clone());
        let edited = self.watched.as_ref().and_then(|own| Model::load(&own.path).ok());
        let (is_edited, model) = (edited.is_some(), edited.unwrap_or_else(|| running.clone()));
        let (mut parameters, defaults) = (model.parameters(), running.parameters());
        // Only what the user chose carries over, so that a default that was edited counts.
        for ((name, value), _) in
            wanted.entries().zip(defaults.entries()).filter(|(own, default)| own != default)
        {
            let _ = parameters.set(name, value);
        }
        for (name, file) in wanted
            .input_files()
            .filter(|own| !defaults.input_files().any(|default| default == *own))
        {
            let _ = parameters.set(name, file.display());
        }
        self.run = Steered::found(&self.runtime, &model, seed, &parameters)?;
        self.report.broken_edit.take_if(|_| is_edited);
        self.report.note.clear();
        self.begin_run(None)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let simulation = self.run.simulation();
        let before = simulation.starts().parameters(0).clone();
        let mut after = before.clone();
        after.set(name, value)?;
        self.waiting.remove(name);
        if after == before {
            return Ok(());
        }
        let is_read = simulation.model().idle_changes(&before, &after).is_empty();
        match is_read.then(|| self.run.set(name, value)) {
            Some(Ok(())) => self.branches.note_action(self.run.tick(), self.run.actions()),
            Some(Err(error)) if error.code() != Code::Parameter => return Err(error),
            _ => drop(self.waiting.insert(name.into(), value.into())),
        }
        Ok(())
    }

    pub(super) fn reload(&mut self, model: &Model, changed_systems: &str) -> Result<()> {
        let mut notes = self.run.reload(model)?;
        self.branches.note_action(self.run.tick(), self.run.actions());
        notes.extend((!changed_systems.is_empty()).then(|| format!("changed: {changed_systems}")));
        notes.insert(0, format!("Reloaded at tick {}", self.run.tick()));
        (self.report.note, self.report.times, self.report.error) = (notes.join("; "), None, None);
        Ok(())
    }

    fn save(
        &mut self,
        path: &Path,
        overwrite: bool,
        write: impl FnOnce(&mut Steered) -> Result<()>,
    ) -> Result<()> {
        output::check_free(path, overwrite)
            .map_err(|error| error.help("choose another name, or tick Replace"))?;
        write(&mut self.run)?;
        self.report.note = format!("Saved {} at tick {}", path.display(), self.run.tick());
        Ok(())
    }
}
