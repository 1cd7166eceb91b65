//! An executor with the room that it has been given: sees one lease through all its pauses.

use std::collections::BTreeMap;
use std::sync::Arc;

use myriad_kernel::ir::TableId;
use myriad_kernel::{Error, Result};

use super::rooms::{self, Budget};
use super::{Start, audit};
use crate::executor::{
    Backend, Books, Executor, Founding, Lease, Loan, Pool, Report, Room, Standing, State, Status,
};
use crate::model::Model;
use crate::plan::Plan;

/// What the authority and an executor each keep for a world, beside its room.
const BYTES_PER_WORLD: u64 = 512;

pub(crate) struct Batch {
    pub backend: Arc<dyn Backend>,
    pub plan: Arc<Plan>,
    pub executor: Box<dyn Executor>,
    rooms: Vec<Arc<Room>>,
    pub memory_limit: u64,
    pub memory_used: u64,
}

/// The reports of a whole lease, and why it ended early if it did.
pub(crate) struct Served {
    pub reports: Vec<Report>,
    pub failure: Option<Failure>,
}

pub(crate) struct Failure {
    pub world: usize,
    /// `None` for a fault in a kernel, which only a replay can explain.
    pub error: Option<Error>,
}

/// `value`, in the memory of `like` if that is equal. Most worlds of a vast batch are alike.
pub(crate) fn share<T: PartialEq>(value: T, like: Option<&Arc<T>>) -> Arc<T> {
    like.filter(|like| ***like == value).map_or_else(|| Arc::new(value), Arc::clone)
}

impl Batch {
    /// Starts worlds that have yet to be set up, or else that go on from `states`.
    /// Also returns their books.
    pub fn start(
        model: &Model,
        plan: Arc<Plan>,
        backend: Arc<dyn Backend>,
        starts: &[Start],
        states: Option<&[State]>,
        memory_limit: u64,
    ) -> Result<(Self, Vec<Arc<Books>>)> {
        Self::start_each(model, plan, backend, starts, &|world| Some(&states?[world]), memory_limit)
    }

    /// As [`Batch::start`], where only some worlds go on from a state.
    pub fn start_each<'s>(
        model: &Model,
        plan: Arc<Plan>,
        backend: Arc<dyn Backend>,
        starts: &[Start],
        state: &dyn Fn(usize) -> Option<&'s State<'s>>,
        memory_limit: u64,
    ) -> Result<(Self, Vec<Arc<Books>>)> {
        let (mut batch, books) = Self::blank(model, plan, backend, starts, state, memory_limit)?;
        for (world, (start, books)) in starts.iter().zip(&books).enumerate() {
            match state(world) {
                Some(state) => batch.executor.load(world, state)?,
                None => model.fill(&start.parameters, &books.rows, &mut *batch.executor, world)?,
            }
        }
        Ok((batch, books))
    }

    /// As [`Batch::start_each`], with every column zero.
    pub fn blank<'s>(
        model: &Model,
        plan: Arc<Plan>,
        backend: Arc<dyn Backend>,
        starts: &[Start],
        state: &dyn Fn(usize) -> Option<&'s State<'s>>,
        memory_limit: u64,
    ) -> Result<(Self, Vec<Arc<Books>>)> {
        let mut budget = Budget { backend: &*backend, plan: &plan, limit: memory_limit, used: 0 };
        let (mut foundings, mut bytes) = (Vec::<Founding>::with_capacity(starts.len()), 0);
        for (world, start) in starts.iter().enumerate() {
            let (constants, books) =
                model.constants().found(model.declarations(), start.seed, &start.parameters)?;
            let books = state(world).map_or(books, |state| state.books.clone());
            let room = rooms::exact(&plan, &books);
            if foundings.last().is_none_or(|last| last.room != room) {
                bytes = backend.bytes(&plan, &room);
            }
            budget.used = budget.used.saturating_add(BYTES_PER_WORLD).saturating_add(bytes);
            budget.check(|| {
                if starts.len() == 1 {
                    "starting the world".into()
                } else {
                    format!("starting {} of the {} worlds", world + 1, starts.len())
                }
            })?;
            foundings.push(Founding { constants, books, room });
        }
        for founding in &mut foundings {
            budget.grant(&mut founding.room, &rooms::foreseen_needs(&plan, &founding.books))?;
        }
        let memory_used = budget.used;
        let executor = backend.start(plan.clone(), &foundings)?;
        let (mut books, mut rooms) = (Vec::new(), Vec::new());
        for founding in foundings {
            books.push(share(founding.books, books.last()));
            rooms.push(share(founding.room, rooms.last()));
        }
        Ok((Self { backend, plan, executor, rooms, memory_limit, memory_used }, books))
    }

    /// Runs a lease, giving room to the worlds that pause. The failure is that of the earliest
    /// tick and then the first world, so it does not depend on the length of the lease.
    pub fn serve(&mut self, lease: Lease) -> Result<Served> {
        self.serve_with(lease, None)
    }

    /// As [`Batch::serve`], but a world that fails holds up no other. Also returns those that
    /// were refused room, which are abandoned.
    pub fn serve_each(&mut self, lease: Lease) -> Result<(Vec<Report>, BTreeMap<usize, Error>)> {
        let mut refusals = BTreeMap::new();
        Ok((self.serve_with(lease, Some(&mut refusals))?.reports, refusals))
    }

    fn serve_with(
        &mut self,
        lease: Lease,
        mut refusals: Option<&mut BTreeMap<usize, Error>>,
    ) -> Result<Served> {
        let mut reports = self.executor.run(lease)?;
        loop {
            let faults =
                reports.iter().enumerate().filter(|(_, report)| report.status == Status::Faulted);
            let first_fault = faults.map(|(world, report)| (report.tick, world)).min();
            let mut budget = Budget {
                backend: &*self.backend,
                plan: &self.plan,
                limit: self.memory_limit,
                used: self.memory_used,
            };
            let mut grown = Vec::new();
            for (world, report) in reports.iter().enumerate() {
                let Status::Paused(needs) = &report.status else { continue };
                if refusals.is_none()
                    && first_fault.is_some_and(|fault| fault < (report.tick, world))
                {
                    continue;
                }
                let room = Arc::make_mut(&mut self.rooms[world]);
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
            for (so_far, mut next) in reports.iter_mut().zip(self.executor.run(lease)?) {
                so_far.receipts.append(&mut next.receipts);
                so_far.readings.append(&mut next.readings);
                so_far.events.append(&mut next.events);
                (so_far.status, so_far.tick, so_far.books) = (next.status, next.tick, next.books);
            }
        }
    }

    /// Gives a lone world back to its executor after the host's turn, with room for what it has become.
    pub fn reclaim(
        &mut self,
        tick: u32,
        books: &Books,
        constants: &[u32],
        loans: &mut [Loan],
    ) -> Result<()> {
        let room = Arc::make_mut(&mut self.rooms[0]);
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
    pub fn replay(&mut self, lease: Lease) -> Result<Vec<Report>> {
        let Served { reports, failure } = self.serve(lease)?;
        match failure {
            None => Ok(reports),
            Some(failure) => Err(failure
                .error
                .unwrap_or_else(|| audit::mismatch("a replay of committed ticks faulted"))),
        }
    }

    /// The memory of a world that has these books, and no room to spare.
    pub fn first_bytes(backend: &dyn Backend, plan: &Plan, books: &Books) -> u64 {
        BYTES_PER_WORLD.saturating_add(backend.bytes(plan, &rooms::exact(plan, books)))
    }

    /// The memory that a world has now.
    pub fn bytes_of(&self, world: usize) -> u64 {
        BYTES_PER_WORLD + self.backend.bytes(&self.plan, &self.rooms[world])
    }

    /// The worlds from `first` on that are worth reading in one go.
    pub fn readable_from(&self, first: usize) -> std::ops::Range<usize> {
        const BYTES_PER_READ: u64 = 64 << 20;
        let (mut bytes, mut each, mut last) = (0, 0, None);
        let further = self.rooms[first..].iter().take_while(|room| {
            if last.replace(*room) != Some(*room) {
                each = BYTES_PER_WORLD + self.backend.bytes(&self.plan, room);
            }
            bytes += each;
            bytes <= BYTES_PER_READ
        });
        first..first + further.count().max(1)
    }
}
