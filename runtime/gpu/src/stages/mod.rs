//! Turns the steps of a plan into dispatches.

mod barrier;
mod control;
mod index;
mod kernel;
mod publish;
mod queue;
mod reduce;
mod running;
mod scan;
mod sort;
mod spelling;

use myriad_shaders::engine;

use crate::program::{Program, Work};
use crate::shader::{Shader, Stage};
use crate::storage::{Array, Layout};

/// The stages of each step.
pub fn of(program: &Program, layout: &Layout) -> Vec<Vec<Stage>> {
    let stages = |(step, work): (usize, &Work)| {
        let (steps, entry) = (program.period(), program.first_entry(step));
        let site = Site { layout, step: step as u32, steps, entry };
        let mut stages = match work {
            Work::Gate(stop) => stop.iter().map(|stop| control::gate(site, *stop)).collect(),
            Work::Pass(pass) => kernel::stages(site, pass),
            Work::Index(index) => index::stages(site, index),
            Work::Barrier(barrier) => barrier::stages(site, barrier),
            Work::Resize(resize) => vec![control::resize(site, resize)],
            Work::Sort(sort) => sort::stages(site, sort),
            Work::Scan(scan) => running::stages(site, scan),
            Work::Publish { queue, is_filled } => publish::stages(site, *queue, *is_filled),
            Work::Repeat(repeat) => vec![control::repeat(site, repeat)],
            Work::Readings => control::readings(site).into_iter().collect(),
        };
        stages.retain(|stage| !stage.groups.contains(&0));
        stages
    };
    program.works.iter().enumerate().map(stages).collect()
}

/// One step of a batch, for which stages are being made.
#[derive(Clone, Copy)]
struct Site<'l> {
    layout: &'l Layout,
    /// Its number, and how many there are.
    step: u32,
    steps: u32,
    /// Its first entry in the log.
    entry: u32,
}

impl<'l> Site<'l> {
    fn shader(self, name: &'static str) -> Shader<'l> {
        let mut shader = Shader::new(self.layout, name);
        shader.number("steps", self.steps).number("step", self.step);
        shader
    }
}

fn with_log(shader: &mut Shader, site: Site) {
    shader.code(engine::LOG).array("logbook", Array::Log).number("entry", site.entry);
}
