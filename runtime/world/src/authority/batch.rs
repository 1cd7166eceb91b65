//! An executor with the room that it has been given: sees one lease through all its pauses.

use std::collections::BTreeMap;
use std::sync::Arc;

use myriad_kernel::ir::TableId;
use myriad_kernel::{Error, Result};

use super::audit;
use super::rooms::{self, Budget};
use crate::PerWorld;
use crate::compiled::Model;
use crate::executor::{
    Backend, Books, Executor, Founding, Lease, Loan, Pool, Report, Room, Standing, State, Status,
};
use crate::model::Starts;
use crate::plan::Plan;

/// What the authority and an executor each keep for a world, beside its room.
const BYTES_PER_WORLD: u64 = 512;

pub(crate) struct Batch {
    pub backend: Arc<dyn Backend>,
    pub plan: Arc<Plan>,
    pub executor: Box<dyn Executor>,
    rooms: PerWorld<Room>,
    pub memory_limit: u64,
    pub memory_used: u64,
}

/// The reports of a whole lease, and why it ended early if it did.
pub(crate) struct Served {
    pub reports: PerWorld<Report>,
    pub failure: Option<Failure>,
}

pub(crate) struct Failure {
    pub world: usize,
    /// `None` for a fault in a kernel, which only a replay can explain.
    pub error: Option<Error>,
}

impl Batch {
    /// Starts worlds, each of which goes on from its `state` or else has yet to be set up.
    /// Also returns their books.
    pub fn start<'s>(
        model: &Model,
        backend: Arc<dyn Backend>,
        starts: &Starts,
        state: &dyn Fn(usize) -> Option<&'s State<'s>>,
        memory_limit: u64,
    ) -> Result<(Self, PerWorld<Books>)> {
        let plan = model.plan(backend.fuses()).clone();
        let (mut batch, books) = Self::blank(model, plan, backend, starts, state, memory_limit)?;
        for (world, books) in books.iter().enumerate() {
            let executor = &mut *batch.executor;
            match state(world) {
                Some(state) => executor.load(world, state)?,
                None => model.fill(starts.parameters(world), &books.rows, executor, world)?,
            }
        }
        Ok((batch, books))
    }

    /// As [`Batch::start`], with every column zero.
    pub fn blank<'s>(
        model: &Model,
        plan: Arc<Plan>,
        backend: Arc<dyn Backend>,
        starts: &Starts,
        state: &dyn Fn(usize) -> Option<&'s State<'s>>,
        memory_limit: u64,
    ) -> Result<(Self, PerWorld<Books>)> {
        let (worlds, books) = (starts.len(), |world| state(world).map(|state| &state.books));
        // Worlds that differ in their seeds alone are founded once, unless they will want more room.
        let mut foundings = vec![founding(model, &plan, starts, 0, books(0))?];
        let are_alike = starts.are_replicates()
            && rooms::foreseen_needs(&plan, &foundings[0].books).is_empty()
            && (1..worlds).all(|world| books(world) == books(0));
        let mut budget = Budget { backend: &*backend, plan: &plan, limit: memory_limit, used: 0 };
        let mut bytes = backend.bytes(&plan, &foundings[0].room);
        for world in 0..worlds {
            if world > 0 && !are_alike {
                foundings.push(founding(model, &plan, starts, world, books(world))?);
                if foundings[world].room != foundings[world - 1].room {
                    bytes = backend.bytes(&plan, &foundings[world].room);
                }
            }
            budget.used = budget.used.saturating_add(BYTES_PER_WORLD).saturating_add(bytes);
            budget.check(|| match worlds {
                1 => "starting the world".into(),
                _ => format!("starting {} of the {worlds} worlds", world + 1),
            })?;
        }
        for founding in &mut foundings {
            budget.grant(&mut founding.room, &rooms::foreseen_needs(&plan, &founding.books))?;
        }
        let memory_used = budget.used;
        let executor = match foundings.len() < worlds {
            true => backend.start_replicates(plan.clone(), &foundings[0], starts)?,
            false => backend.start(plan.clone(), &foundings)?,
        };
        let (books, rooms) = foundings.into_iter().map(|own| (own.books, own.room)).unzip();
        let (books, rooms) = (PerWorld::new(books, worlds), PerWorld::new(rooms, worlds));
        Ok((Self { backend, plan, executor, rooms, memory_limit, memory_used }, books))
    }

    /// Runs a lease, giving room to the worlds that pause. The failure is that of the earliest
    /// tick and then the first world, so it does not depend on the length of the lease.
    pub fn serve(&mut self, lease: Lease) -> Result<Served> {
        self.serve_with(lease, None)
    }

    /// As [`Batch::serve`], but a world that fails holds up no other. Also returns those that
    /// were refused room, which are abandoned.
    pub fn serve_each(
        &mut self,
        lease: Lease,
    ) -> Result<(PerWorld<Report>, BTreeMap<usize, Error>)> {
        let mut refusals = BTreeMap::new();
        Ok((self.serve_with(lease, Some(&mut refusals))?.reports, refusals))
    }

    fn serve_with(
        &mut self,
        lease: Lease,
        mut refusals: Option<&mut BTreeMap<usize, Error>>,
    ) -> Result<Served> {
        let mut reports = self.run(lease)?;
        loop {
            let faults =
                reports.held().iter().enumerate().filter(|(_, own)| own.status == Status::Faulted);
            let first_fault = faults.map(|(world, report)| (report.tick, world)).min();
            let mut budget = Budget {
                backend: &*self.backend,
                plan: &self.plan,
                limit: self.memory_limit,
                used: self.memory_used,
            };
            let mut grown = Vec::new();
            for world in 0..reports.worlds() {
                let report = &reports[world];
                let Status::Paused(needs) = &report.status else { continue };
                if refusals.is_none()
                    && first_fault.is_some_and(|fault| fault < (report.tick, world))
                {
                    continue;
                }
                let room = &mut self.rooms[world];
                if needs.iter().all(|(pool, size)| u64::from(*room.pool(*pool)) >= *size) {
                    return Err(audit::mismatch("a world paused for room that it has"));
                }
                match (budget.grant(room, needs), &mut refusals) {
                    (Ok(()), _) => grown.push((world, room.clone())),
                    (Err(error), Some(refusals)) => {
                        self.executor.abandon(world);
                        refusals.insert(world, error);
                    }
                    (Err(error), None) => {
                        let failure = Some(Failure { world, error: Some(error) });
                        return Ok(Served { reports, failure });
                    }
                }
            }
            self.memory_used = budget.used;
            if grown.is_empty() {
                return Ok(Served {
                    reports,
                    failure: first_fault.map(|(_, world)| Failure { world, error: None }),
                });
            }
            self.executor.grow(&grown)?;
            for (world, next) in self.run(lease)?.iter().enumerate() {
                let so_far = &mut reports[world];
                so_far.receipts.extend(&next.receipts);
                so_far.readings.extend(&next.readings);
                so_far.events.extend(&next.events);
                so_far.books.clone_from(&next.books);
                (so_far.status, so_far.tick) = (next.status.clone(), next.tick);
            }
        }
    }

    fn run(&mut self, lease: Lease) -> Result<PerWorld<Report>> {
        Ok(PerWorld::new(self.executor.run(lease)?, self.rooms.worlds()))
    }

    /// Gives a lone world back to its executor after the host's turn, with room for what it has become.
    pub fn reclaim(
        &mut self,
        tick: u32,
        books: &Books,
        constants: &[u32],
        loans: &mut [Loan],
    ) -> Result<()> {
        let room = &mut self.rooms[0];
        let tables = books
            .rows
            .iter()
            .enumerate()
            .map(|(table, rows)| (Pool::Rows(TableId::new(table)), *rows));
        let needs = tables
            .chain([(Pool::Free, books.free)])
            .filter(|(pool, size)| *room.pool(*pool) < *size);
        let needs: Vec<_> = needs.map(|(pool, size)| (pool, size.into())).collect();
        let mut budget = Budget {
            backend: &*self.backend,
            plan: &self.plan,
            limit: self.memory_limit,
            used: self.memory_used,
        };
        budget.grant(room, &needs)?;
        self.memory_used = budget.used;
        self.executor.reclaim(&Standing { tick, books, room, constants }, loans)
    }

    /// Runs a lease that has been run before, and so cannot fault.
    pub fn replay(&mut self, lease: Lease) -> Result<PerWorld<Report>> {
        let Served { reports, failure } = self.serve(lease)?;
        match failure {
            None => Ok(reports),
            Some(failure) => Err(failure
                .error
                .unwrap_or_else(|| audit::mismatch("a replay of committed ticks faulted"))),
        }
    }

    /// The memory of a world that has these books, and no room to spare.
    pub fn first_bytes(backend: &dyn Backend, plan: &Arc<Plan>, books: &Books) -> u64 {
        BYTES_PER_WORLD.saturating_add(backend.bytes(plan, &rooms::exact(plan, books)))
    }

    /// The memory that a world has now.
    pub fn bytes_of(&self, world: usize) -> u64 {
        BYTES_PER_WORLD + self.backend.bytes(&self.plan, &self.rooms[world])
    }

    /// The worlds from `first` on that are worth reading in one go.
    pub fn readable_from(&self, first: usize) -> std::ops::Range<usize> {
        const BYTES_PER_READ: u64 = 64 << 20;
        const WORLDS_PER_READ: usize = 1 << 12;
        let (mut bytes, mut each, mut last) = (0, 0, None);
        let further = (first..self.rooms.worlds()).take(WORLDS_PER_READ).take_while(|world| {
            if last.replace(&self.rooms[*world]) != Some(&self.rooms[*world]) {
                each = self.bytes_of(*world);
            }
            bytes += each;
            bytes <= BYTES_PER_READ
        });
        first..first + further.count().max(1)
    }
}

/// How a world begins, with the books of its state if it has one.
fn founding(
    model: &Model,
    plan: &Plan,
    starts: &Starts,
    world: usize,
    saved: Option<&Books>,
) -> Result<Founding> {
    let (seed, parameters) = (starts.seed(world), starts.parameters(world));
    let (constants, books) = model.constants().found(model.declarations(), seed, parameters)?;
    let books = saved.map_or(books, Books::clone);
    Ok(Founding { constants, room: rooms::exact(plan, &books), books })
}
