//! Says what a fault was. A device only flags the world; the reference executor then runs the
//! same tick unfused, so the error is the same everywhere.

use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Error, Result, Scalar};

use crate::compiled::Model;
use crate::executor::FirstFault;
use crate::executor::{Executor, Founding, Lease, Room, State};
use crate::model::Start;
use crate::model::faults::describe_fault;
use crate::model::schema::Role;
use crate::plan::{Label, MOST_ROWS, Step};
use crate::reference::Batch;

/// The first fault of `lease`, run from `state`, or from nothing if the lease is the setup.
pub(super) fn diagnose(
    model: &Model,
    start: &Start,
    state: Option<&State>,
    lease: Lease,
) -> Result<Error> {
    let plan = model.plan(false);
    let (constants, books) =
        model.constants().found(model.declarations(), start.seed, &start.parameters)?;
    let room = Room {
        rows: vec![MOST_ROWS; plan.tables.len()],
        records: vec![MOST_ROWS; plan.queues.len()],
        free: MOST_ROWS,
    };
    let founding = [Founding { constants, books, room }];
    let mut reference = Batch::new(plan.clone(), &founding)?;
    match state {
        Some(state) => reference.load(0, state)?,
        None => model.fill(&start.parameters, &founding[0].books.rows, &mut reference, 0)?,
    }
    reference.run(lease)?;
    Ok(reference.fault(0).map_or_else(unconfirmed, |fault| explain(model, start, fault)))
}

/// Says when and in which world an error of `lease` came, which began after `tick` ticks.
pub(super) fn placed(error: Error, lease: Lease, tick: u32, start: &Start) -> Error {
    let when = match lease {
        Lease::Setup => "in setup".into(),
        Lease::Measure => format!("after {tick} ticks"),
        Lease::Ticks { .. } | Lease::Steps { .. } => format!("in tick {tick}"),
    };
    error.prefixed(&format!("{when} of seed {}, ", start.seed))
}

pub(crate) fn unconfirmed() -> Error {
    Error::new(Code::Disagreement, "the device found a fault where the reference executor finds none")
        .help("under the `native` profile a device's own arithmetic can do that; otherwise please report it, with the model")
}

pub(crate) fn explain(model: &Model, start: &Start, first: &FirstFault) -> Error {
    let Some(Step::Pass(pass)) = model.plan(false).steps().nth(first.step) else {
        unreachable!("only passes fault")
    };
    let doing = match &pass.labels[0] {
        Label::System(name) => format!("`{name}`"),
        Label::Engine(purpose) => purpose.clone(),
    };
    let place =
        format!("{doing} on {}", model.describe_row(start, pass.table, first.row, first.id));
    describe_fault(model.declarations(), &first.fault).prefixed(&format!("{place}: "))
}

impl Model {
    /// A row as a user knows it. `id` counts only in a table of entities.
    pub(crate) fn describe_row(
        &self,
        start: &Start,
        table: TableId,
        row: u32,
        id: [u32; 2],
    ) -> String {
        let schema = &self.declarations().schema;
        let name = &schema.table(table).name;
        match schema.table(table).role {
            Role::Kind(_) => format!("{name} {}", Scalar::Entity.show(&id)),
            Role::Grid(grid) => {
                let sides =
                    schema.grids[grid].sides(&start.parameters).expect("the world was founded");
                let along = sides.iter().scan(row, |rest, side| {
                    Some((std::mem::replace(rest, *rest / side) % side).to_string())
                });
                format!("cell ({}) of `{name}`", along.collect::<Vec<_>>().join(", "))
            }
            _ => "the world".into(),
        }
    }
}
