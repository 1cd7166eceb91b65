//! The authority commits nothing that the receipts do not account for.

use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::{Code, Result};
use myriad_world::executor::{Backend, Executor, Founding, Lease, Report, Room, State, Status};
use myriad_world::plan::Plan;
use myriad_world::{Authority, Limits, Model, Reference};

type Lie = fn(&mut Report);

/// The reference executor, with its reports altered from the third tick on.
struct Liar(Lie);
struct Lying(Box<dyn Executor>, Lie);

impl Backend for Liar {
    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64 {
        Reference.bytes(plan, room)
    }

    fn start(&self, plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>> {
        Ok(Box::new(Lying(Reference.start(plan, worlds)?, self.0)))
    }
}

impl Executor for Lying {
    fn grow(&mut self, rooms: &[(usize, Room)]) -> Result<()> {
        self.0.grow(rooms)
    }

    fn run(&mut self, lease: Lease) -> Result<Vec<Report>> {
        let mut reports = self.0.run(lease)?;
        reports.iter_mut().filter(|report| report.tick > 2).for_each(self.1);
        Ok(reports)
    }

    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>> {
        self.0.read(worlds)
    }

    fn load(&mut self, world: usize, state: &State) -> Result<()> {
        self.0.load(world, state)
    }
}

#[test]
fn a_false_report_is_refused_and_the_last_commit_stands() {
    let model = Model::load("microbes").unwrap();
    let lies: [Lie; 7] = [
        |report| report.receipts[0].births += 1,
        |report| report.receipts[0].deaths = u32::MAX,
        |report| report.receipts.clear(),
        |report| report.receipts.push(report.receipts[0]),
        |report| report.books.slots += 1,
        |report| report.books.rows[1] -= 1,
        |report| report.status = Status::Paused(Vec::new()),
    ];
    for lie in lies {
        let limits = Limits { lease_ticks: Some(1), ..Limits::default() };
        let mut authority =
            Authority::new(&model, Arc::new(Liar(lie)), vec![model.start(1)], limits).unwrap();
        authority.step(2).unwrap();
        let committed = authority.digests().unwrap();
        assert_eq!(authority.step(1).unwrap_err().code(), Code::Device);
        assert_eq!((authority.tick(), authority.digests().unwrap()), (2, committed));
    }
}
