//! Turns the steps of a plan into dispatches.

mod barrier;
mod control;
mod index;
mod join;
mod kernel;
mod publish;
mod queue;
mod reduce;
mod running;
mod scan;
mod sort;
mod spelling;
mod tally;

use myriad_shaders::engine;

use crate::program::{Program, Work};
use crate::shader::Shader;
use crate::stage::Stage;
use crate::storage::{Array, Layout};

/// The stages of each step, for a device that can bind so many slabs at once.
pub fn of(program: &Program, layout: &Layout, most_slabs: usize) -> Vec<Vec<Stage>> {
    let stages = |(step, work): (usize, &Work)| {
        let (steps, entry) = (program.period(), program.first_entry(step));
        let site = Site { layout, step: step as u32, steps, entry, most_slabs };
        let mut stages = match work {
            Work::Gate(stop) => stop.iter().map(|stop| control::gate(site, *stop)).collect(),
            Work::Pass(pass) => kernel::stages(site, pass),
            Work::Index(index) => index::stages(site, index),
            Work::Join(join) => join.iter().flat_map(|join| join::stages(site, join)).collect(),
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
    most_slabs: usize,
}

impl<'l> Site<'l> {
    fn shader(self, name: &'static str) -> Shader<'l> {
        let mut shader = Shader::new(self.layout, name);
        shader.number("steps", self.steps).number("step", self.step);
        shader
    }

    /// One stage for all the columns, or else a stage for each few, so that each can be bound.
    fn in_parts<T>(self, columns: &[T], stage_for: &impl Fn(&[T]) -> Stage) -> Vec<Stage> {
        let whole = stage_for(columns);
        if whole.slabs.len() <= self.most_slabs || columns.len() <= 1 {
            return vec![whole];
        }
        let halves = columns.chunks(columns.len().div_ceil(2));
        halves.flat_map(|half| self.in_parts(half, stage_for)).collect()
    }
}

fn with_log(shader: &mut Shader, site: Site) {
    shader.code(engine::LOG).array("logbook", Array::Log).number("entry", site.entry);
}

/// The stage in which each `thread` runs these statements.
fn each_thread(mut shader: Shader, threads: u32, body: &str) -> Stage {
    shader.code(engine::THREADS).code(format!("fn run_thread(thread: u32) {{ {body} }}"));
    shader.stage(threads)
}
