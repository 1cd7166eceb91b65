//! Gathers what a window shows.

use myriad::Result;

use super::Session;
use crate::picture::Pick;
use crate::viewer::controls::short;
use crate::viewer::messages::{Panel, Selection};

impl Session {
    /// What can fail comes last, so that the rest is right beside the error.
    pub(super) fn refresh_report(&mut self) -> Result<()> {
        let (parameters, is_running) = (self.wanted_parameters(), self.is_running());
        let report = &mut self.report;
        report.first_tick = self.run.first_tick();
        let simulation = self.run.simulation();
        let model = simulation.model().clone();
        (report.name, report.description) = (model.name().into(), model.description().into());
        report.device =
            format!("{} ({})", simulation.runtime().device(), simulation.runtime().description());
        report.has_steward = model.steward().is_some();
        (report.seed, report.tick) = (simulation.starts().seed(0), simulation.tick());
        (report.entities, report.has_ended) = (simulation.entities(0), simulation.has_ended());
        report.ticks_per_second = if is_running { self.pace.ticks_per_second } else { 0.0 };
        report.settings.goal = self.goal.unwrap_or(report.tick);
        report.waiting = self.waiting.keys().cloned().collect();
        (report.branches, report.branch) = (self.branches.all.clone(), self.branches.current);
        report.note = simulation.take_notices().pop().unwrap_or(std::mem::take(&mut report.note));
        report.scene = model.scene()?;
        for layer in &mut report.scene.layers {
            layer.is_hidden =
                self.shown.get(&layer.name).map_or(layer.is_hidden, |is_shown| !is_shown);
        }
        let values =
            report.scene.controls.iter().map(|own| parameters.get(&own.path).unwrap_or_default());
        report.settings.values = values.collect();
        report.frame = self.photographer.take(simulation, &report.scene.layers)?.into();
        match report.settings.panel {
            Panel::Plots => {
                let values = simulation.measure()?.worlds.swap_remove(0);
                report.metrics = model
                    .metric_names()
                    .zip(values)
                    .map(|(name, own)| (name.into(), own.number().map_or("none".into(), short)))
                    .collect();
            }
            Panel::Schedule => report.schedule = simulation.runtime().explain(&model).to_string(),
            Panel::Storage => report.storage = Some(simulation.stats()?),
            Panel::Steward => report.sheets = simulation.sheets(0)?,
            Panel::Files if !is_running => {
                report.digest = Some(simulation.digests()?[0].to_string())
            }
            Panel::Files | Panel::Inspect => report.digest = None,
        }
        self.report.selection = self.pick.clone().map(|pick| self.select(pick)).transpose()?;
        Ok(())
    }

    fn select(&mut self, pick: Pick) -> Result<Selection> {
        let Some(found) = self.report.frame.find(&self.stage, &pick)? else {
            let before = self.report.selection.take().filter(|own| own.pick == pick);
            let (title, fields) = before.map(|own| (own.title, own.fields)).unwrap_or_default();
            return Ok(Selection { pick, title, place: None, fields });
        };
        let title = match pick {
            Pick::Entity(_) => found.name,
            Pick::Cell { .. } => {
                format!("{} at ({}, {})", found.name, found.place.x as u32, found.place.y as u32)
            }
        };
        let fields = match self.report.settings.panel {
            Panel::Inspect => self.run.simulation().row(0, found.table, found.row)?,
            _ => Vec::new(),
        };
        Ok(Selection { pick, title, place: Some(found.place), fields })
    }
}
