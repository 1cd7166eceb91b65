//! Turns the steps of a plan into dispatches.

mod barrier;
mod index;
mod kernel;
mod reduce;
mod scan;
mod spelling;

use std::collections::BTreeSet;
use std::ops::Range;

use myriad_kernel::ir::{Bound, Kernel, Op, Profile, QueueId, TableId};
use myriad_kernel::{Error, Result, passes};
use myriad_shaders::engine;
use myriad_world::executor::Pool;
use myriad_world::plan::{Barrier, Index, Output, Pass, Plan, Step, WORLD_TABLE};

use crate::shader::{Shader, Stage};
use crate::storage::{Array, Layout, ReceiptField};

/// The steps of all three phases are numbered together, and one more logs the readings. A *lap*
/// goes once through those that a lease asks for.
pub fn steps_per_lap(plan: &Plan) -> u32 {
    (plan.setup.len() + plan.tick.len() + plan.measure.len()) as u32 + 1
}

/// A plan in the form that the device runs. It does not depend on the layout.
pub struct Program {
    works: Vec<Work>,
    pub setup: Range<usize>,
    pub tick: Range<usize>,
    pub measure: Range<usize>,
}

enum Work {
    Pass(DevicePass),
    Index(Index),
    /// It names only the deaths and queues that a pass before it has written, since marks are never
    /// cleared. With it goes the log entry of its first receipt.
    Barrier(Barrier, u32),
    Readings,
}

struct DevicePass {
    table: TableId,
    kernel: Kernel,
    /// The first run, if it has counted queues.
    counter: Option<Kernel>,
    outputs: Vec<Output>,
}

/// What passes have recorded, and no barrier has yet taken.
#[derive(Default)]
struct Pending {
    deaths: BTreeSet<TableId>,
    queues: BTreeSet<QueueId>,
}

impl Program {
    pub fn new(plan: &Plan) -> Result<Self> {
        let mut works = Vec::new();
        for phase in [&plan.setup, &plan.tick, &plan.measure] {
            let (mut pending, mut entry) = (Pending::default(), plan.readings.len() as u32);
            for step in phase {
                works.push(match step {
                    Step::Pass(pass) => {
                        let pass = DevicePass::new(plan, pass)?;
                        pending.record(plan, &pass)?;
                        Work::Pass(pass)
                    }
                    Step::Index(index) => Work::Index(*index),
                    Step::Barrier(barrier) => Work::Barrier(pending.take(barrier), entry),
                });
                entry += ReceiptField::COUNT * step.changes().len() as u32;
            }
            if !(pending.deaths.is_empty() && pending.queues.is_empty()) {
                return Err(Error::internal("the plan leaves births or deaths without a barrier"));
            }
        }
        works.push(Work::Readings);
        let tick = plan.setup.len()..plan.setup.len() + plan.tick.len();
        Ok(Self { setup: 0..tick.start, measure: tick.end..works.len(), tick, works })
    }

    /// The stages of each step.
    pub fn stages(&self, layout: &Layout) -> Vec<Vec<Stage>> {
        let stages = |(step, work): (u32, &Work)| {
            let site = Site { layout, step };
            let mut stages = match work {
                Work::Pass(pass) => kernel::stages(site, pass),
                Work::Index(index) => index::stages(site, index),
                Work::Barrier(barrier, entry) => barrier::stages(site, barrier, *entry),
                Work::Readings => readings(site).into_iter().collect(),
            };
            stages.retain(|stage| !stage.groups.contains(&0));
            stages
        };
        (0..).zip(&self.works).map(stages).collect()
    }

    /// The log entry of each receipt that a step leaves.
    pub fn receipts(&self, step: usize) -> impl Iterator<Item = u32> + use<> {
        let (first, count) = match &self.works[step] {
            Work::Barrier(barrier, entry) => (*entry, barrier.changes.len() as u32),
            _ => (0, 0),
        };
        (0..count).map(move |change| first + change * ReceiptField::COUNT)
    }

    /// The pools that a step may pause for.
    pub fn pools(&self, step: usize) -> Vec<Pool> {
        match &self.works[step] {
            Work::Pass(pass) => pass.counted_queues().into_iter().map(Pool::Records).collect(),
            Work::Barrier(barrier, _) => {
                let tables = barrier.changes.iter().map(|change| Pool::Rows(change.table));
                tables.chain([Pool::Free]).collect()
            }
            Work::Index(_) | Work::Readings => Vec::new(),
        }
    }
}

impl DevicePass {
    fn new(plan: &Plan, pass: &Pass) -> Result<Self> {
        let kernel = match plan.profile {
            Profile::Strict => passes::harden(&passes::expand(&pass.kernel)?)?,
            Profile::Native => pass.kernel.clone(),
        };
        let counter = passes::counting(&kernel)?;
        Ok(Self { table: pass.table, kernel, counter, outputs: pass.outputs.clone() })
    }

    fn counted_queues(&self) -> Vec<QueueId> {
        self.counter.iter().flat_map(Kernel::pushes).map(|(queue, _)| queue).collect()
    }

    fn despawns(&self) -> bool {
        self.kernel.ops().any(|op| *op == Op::Despawn)
    }
}

impl Pending {
    fn record(&mut self, plan: &Plan, pass: &DevicePass) -> Result<()> {
        if pass.despawns() && !self.deaths.insert(pass.table) {
            return Err(Error::internal("two passes despawn from one table before a barrier"));
        }
        for (id, pushes) in pass.kernel.pushes() {
            let queue = plan.queues[id.index()];
            let fits = match (pushes, queue.bound) {
                (Bound::AtMost(pushes), Bound::AtMost(room)) => pushes <= room,
                (pushes, room) => pushes == room,
            };
            if !(fits && queue.source == pass.table && self.queues.insert(id)) {
                return Err(Error::internal("a pass pushes to a queue that was not made for it"));
            }
        }
        Ok(())
    }

    fn take(&mut self, barrier: &Barrier) -> Barrier {
        let mut barrier = barrier.clone();
        for change in &mut barrier.changes {
            change.has_deaths = change.has_deaths && self.deaths.remove(&change.table);
            change.queues.retain(|queue| self.queues.remove(queue));
        }
        barrier
    }
}

/// One step of a batch, for which stages are being made.
#[derive(Clone, Copy)]
struct Site<'l> {
    layout: &'l Layout,
    step: u32,
}

impl<'l> Site<'l> {
    fn shader(self, name: &'static str) -> Shader<'l> {
        Shader::new(self.layout, name, self.step)
    }
}

fn with_log(shader: &mut Shader) {
    let entries = shader.layout.entries_per_lap;
    shader.code(engine::LOG).array("logbook", Array::Log).number("entries_per_lap", entries);
}

fn readings(site: Site) -> Option<Stage> {
    let mut shader = site.shader("readings");
    with_log(&mut shader);
    let mut body = String::new();
    for (entry, column) in site.layout.plan.readings.iter().enumerate() {
        shader.array(format!("reading{entry}"), Array::column(WORLD_TABLE, *column));
        body += &format!("log_entry({entry}u, world, reading{entry}(at));\n");
    }
    shader
        .code(engine::READINGS)
        .code(format!("fn log_readings(world: u32, at: u32) {{\n{body}}}"));
    (!body.is_empty()).then(|| shader.stage(site.layout.worlds))
}
