//! A plan in the form that the device runs. It does not depend on the layout.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use myriad_kernel::ir::{Bound, ColumnId, Kernel, Op, Profile, QueueId, TableId};
use myriad_kernel::{Error, Result, passes};
use myriad_world::executor::{Lease, Pool};
use myriad_world::join::{Join, with_joins};
use myriad_world::plan::{Barrier, Index, Output, Pass, Plan, Repeat, Resize, Scan, Sort, Step};
use myriad_world::steady::steady_without_barriers;

use crate::storage::log_entries;

/// The steps of all three phases are numbered together, with a few of the executor's own.
pub struct Program {
    pub works: Vec<Work>,
    /// Where each step's entries in the log begin, and then their end.
    entries: Vec<u32>,
    /// The steps of [`Plan::tick`].
    pub tick: Range<usize>,
    /// The steps of each loop, its `Repeat` included.
    pub loops: Vec<Range<usize>>,
    /// The steps that would only give again what they gave in the tick before.
    steady: Vec<usize>,
}

pub enum Work {
    /// Opens the setup or a tick, or stands for a turn of the host's, and is in no loop.
    /// A world halts here if the column is not zero.
    Gate(Option<ColumnId>),
    Pass(DevicePass),
    Index(Index),
    /// In place of each of two indexes. The second does the work of both.
    Join(Option<Join>),
    /// It names only the deaths and queues that a pass before it has written, since marks are never
    /// cleared.
    Barrier(Barrier),
    Resize(Resize),
    Sort(Sort),
    Scan(Scan),
    Publish {
        queue: QueueId,
        is_filled: bool,
    },
    Repeat(Repeat),
    /// Ends the measuring steps.
    Readings,
}

pub struct DevicePass {
    pub table: TableId,
    pub kernel: Kernel,
    /// The first run, if it has counted queues.
    pub counter: Option<Kernel>,
    pub outputs: Vec<Output>,
}

/// What a pass leaves for a later step to take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Intent {
    Deaths(TableId),
    Records(QueueId),
}

/// Follows the intents through a phase.
#[derive(Default)]
struct Intents {
    /// The step that recorded each one that has not been taken.
    pending: BTreeMap<Intent, usize>,
    /// The steps that recorded and took each of the others.
    taken: BTreeSet<[usize; 2]>,
}

impl Program {
    pub fn new(plan: &Plan) -> Result<Self> {
        let (plan, joins) = &with_joins(plan)?;
        // A gate goes before the setup, and another before the tick.
        let number = |position: usize| position + 1 + usize::from(position >= plan.setup.len());
        let first_tick_step = number(plan.setup.len());
        let tick = first_tick_step..first_tick_step + plan.tick.len();
        let steady = steady_without_barriers(plan).into_iter().map(number).collect();
        let mut program =
            Self { works: Vec::new(), entries: vec![0], tick, loops: Vec::new(), steady };
        program.add(Work::Gate(None), 0);
        program.add_phase(plan, &plan.setup)?;
        program.add(Work::Gate(plan.stop), 0);
        program.add_phase(plan, &plan.tick)?;
        program.add_phase(plan, &plan.measure)?;
        program.add(Work::Readings, plan.readings.len() as u32);
        for join in joins {
            let [first, second] = join.positions.map(number);
            (program.works[first], program.works[second]) =
                (Work::Join(None), Work::Join(Some(*join)));
        }
        Ok(program)
    }

    fn add(&mut self, work: Work, entries: u32) {
        self.entries.push(self.first_entry(self.works.len()) + entries);
        self.works.push(work);
    }

    fn add_phase(&mut self, plan: &Plan, steps: &[Step]) -> Result<()> {
        let mut intents = Intents::default();
        for step in steps {
            let number = self.works.len();
            let work = match step {
                Step::Pass(pass) => {
                    let pass = DevicePass::new(plan, pass)?;
                    intents.record(plan, &pass, number)?;
                    Work::Pass(pass)
                }
                Step::Index(index) => Work::Index(*index),
                Step::Barrier(barrier) => Work::Barrier(intents.take_for(barrier, number)),
                Step::Resize(resize) => Work::Resize(resize.clone()),
                Step::Sort(sort) => Work::Sort(sort.clone()),
                Step::Scan(scan) => Work::Scan(*scan),
                Step::Host(_) => Work::Gate(None),
                Step::Publish(queue) => {
                    let is_filled = intents.take(Intent::Records(*queue), number);
                    Work::Publish { queue: *queue, is_filled }
                }
                Step::Repeat(repeat) => {
                    self.add_loop(number, repeat.length)?;
                    Work::Repeat(*repeat)
                }
            };
            self.add(work, log_entries(step));
        }
        intents.check(&self.loops)
    }

    fn add_loop(&mut self, last: usize, length: usize) -> Result<()> {
        let earliest = self.loops.last().map_or(self.tick.start, |before| before.end);
        if !self.tick.contains(&last) || last < earliest + length {
            return Err(Error::internal("a loop of the plan is nested, or leaves the tick"));
        }
        self.loops.push(last - length..last + 1);
        Ok(())
    }

    /// How many steps there are.
    pub fn period(&self) -> u32 {
        self.works.len() as u32
    }

    /// The steps that a lease goes through, once for each tick if it has ticks.
    pub fn steps_of(&self, lease: Lease) -> Range<usize> {
        let gate = self.tick.start - 1;
        match lease {
            Lease::Setup => 0..gate,
            Lease::Ticks { measured: false, .. } => gate..self.tick.end,
            Lease::Ticks { measured: true, .. } => gate..self.works.len(),
            Lease::Measure => self.tick.end..self.works.len(),
            Lease::Steps { start, end } => self.tick.start + start..self.tick.start + end,
        }
    }

    /// The steps that no world needs in a circuit of a leg that the worlds begin at these ticks.
    pub fn idle_steps(&self, first_ticks: &BTreeSet<u32>, circuit: u32) -> Vec<usize> {
        // In a loop a world may fall behind, and then the host cannot tell its tick.
        if !self.loops.is_empty() {
            return Vec::new();
        }
        let is_due =
            |every| first_ticks.iter().any(|tick| tick.wrapping_add(circuit).is_multiple_of(every));
        let rare = self.tick.clone().filter(
            |step| matches!(&self.works[*step], Work::Sort(sort) if !is_due(sort.needed_every)),
        );
        let steady = self.steady.iter().copied().filter(|_| circuit > 0);
        rare.flat_map(|sort| [sort, sort + 1]).chain(steady).collect()
    }

    /// How many entries the steps before this one have in the log.
    pub fn first_entry(&self, step: usize) -> u32 {
        self.entries[step]
    }

    /// The pools that a step may pause for.
    pub fn pools(&self, step: usize) -> Vec<Pool> {
        match &self.works[step] {
            Work::Pass(pass) => pass.counted_queues().into_iter().map(Pool::Records).collect(),
            Work::Barrier(barrier) => {
                let tables = barrier.changes.iter().map(|change| Pool::Rows(change.table));
                tables.chain([Pool::Free]).collect()
            }
            Work::Resize(resize) => vec![Pool::Rows(resize.table)],
            _ => Vec::new(),
        }
    }
}

impl DevicePass {
    fn new(plan: &Plan, pass: &Pass) -> Result<Self> {
        let kernel = match plan.profile {
            Profile::Strict => passes::harden(&passes::expand(&pass.kernel)?)?,
            Profile::Native => pass.kernel.clone(),
        };
        let kernel = passes::shortlist(&kernel)?;
        let counter = passes::counting(&kernel)?;
        Ok(Self { table: pass.table, kernel, counter, outputs: pass.outputs.clone() })
    }

    pub fn counted_queues(&self) -> Vec<QueueId> {
        self.counter.iter().flat_map(Kernel::pushes).map(|(queue, _)| queue).collect()
    }

    pub fn despawns(&self) -> bool {
        self.kernel.ops().any(|op| *op == Op::Despawn)
    }
}

impl Intents {
    fn record(&mut self, plan: &Plan, pass: &DevicePass, step: usize) -> Result<()> {
        let mut is_new = |intent| self.pending.insert(intent, step).is_none();
        if pass.despawns() && !is_new(Intent::Deaths(pass.table)) {
            return Err(Error::internal("two passes despawn from one table before a barrier"));
        }
        for (id, pushes) in pass.kernel.pushes() {
            let queue = plan.queues[id.index()];
            let fits = match (pushes, queue.bound) {
                (Bound::AtMost(pushes), Bound::AtMost(room)) => pushes <= room,
                (pushes, room) => pushes == room,
            };
            if !(fits && queue.source == pass.table && is_new(Intent::Records(id))) {
                return Err(Error::internal("a pass pushes to a queue that was not made for it"));
            }
        }
        Ok(())
    }

    /// Says whether there was anything to take.
    fn take(&mut self, intent: Intent, step: usize) -> bool {
        let recorded = self.pending.remove(&intent);
        self.taken.extend(recorded.map(|recorded| [recorded, step]));
        recorded.is_some()
    }

    fn take_for(&mut self, barrier: &Barrier, step: usize) -> Barrier {
        let mut barrier = barrier.clone();
        for change in &mut barrier.changes {
            change.has_deaths = change.has_deaths && self.take(Intent::Deaths(change.table), step);
            change.queues.retain(|queue| self.take(Intent::Records(*queue), step));
        }
        barrier
    }

    /// Each intent must be taken exactly once for each time that it is recorded.
    fn check(&self, loops: &[Range<usize>]) -> Result<()> {
        let crosses = |[recorded, taken]: &[usize; 2]| {
            loops.iter().any(|steps| steps.contains(recorded) != steps.contains(taken))
        };
        if self.taken.iter().any(crosses) {
            return Err(Error::internal("births, deaths or events cross the edge of a loop"));
        }
        if !self.pending.is_empty() {
            return Err(Error::internal("no step of the plan takes some births, deaths or events"));
        }
        Ok(())
    }
}
