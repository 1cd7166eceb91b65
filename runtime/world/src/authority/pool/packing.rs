//! Decides which runs share a batch, and moves them into it.

use myriad_kernel::{Code, Result};
use rayon::prelude::*;

use super::{ALONE, Job, Listener, Member, Pool};
use crate::authority::batch::Batch;
use crate::executor::{Lease, State};
use crate::model::MOST_WORLDS;
use crate::model::Start;
use crate::{Model, snapshot};

/// How much worlds are taken to grow, until a batch has shown it.
pub(super) const FIRST_GROWTH: f64 = 4.0;
/// What the pool and its listener keep for each run.
const BYTES_PER_RUN: u64 = 1024;
/// With no runs to add, a batch is packed again only to shed this many times more than it keeps.
const IDLE_PER_LIVE: usize = 8;
const FEWEST_TO_SHED: usize = 64;
/// Worlds this near each other are read in one go, with those between them.
const WIDEST_GAP: usize = 64;

impl Job {
    /// The state that it begins with, under its own parameters.
    pub(super) fn first_state(&self, model: &Model) -> Result<Option<State<'_>>> {
        let Some(origin) = &self.origin else { return Ok(None) };
        let mut state = origin.state.borrowed();
        model.check_change(&origin.parameters, &self.start.parameters)?;
        model.swap_inputs(&origin.parameters, &self.start.parameters, &mut state)?;
        snapshot::refit(model, &self.start, &mut state).map(|()| Some(state))
    }
}

impl Pool {
    pub(super) fn is_worth_packing(&self) -> bool {
        let (live, all) = (self.live().count(), self.members.len());
        match self.has_more || !self.waiting.is_empty() {
            _ if live == 0 => true,
            true => 2 * live <= all,
            false => IDLE_PER_LIVE * live <= all && all >= FEWEST_TO_SHED,
        }
    }

    /// Starts a batch of the live worlds, and as many more as fit.
    pub(super) fn pack(
        &mut self,
        jobs: &mut dyn Iterator<Item = Result<Job>>,
        listener: &mut dyn Listener,
    ) -> Result<()> {
        let live: Vec<usize> = self.live().collect();
        let held = self.read(&live, |state| state.into_owned())?;
        if let Some(batch) = self.batch.take() {
            let first: u64 = self.members.iter().map(|member| member.first_bytes).sum();
            self.growth = (batch.memory_used as f64 / first as f64).max(1.0);
            for world in live {
                self.members[world].least_bytes = batch.bytes_of(world);
            }
        }
        self.members.retain(|member| member.is_live);
        self.admit(jobs, listener)?;
        if self.members.is_empty() {
            return Ok(());
        }
        let kept = held.len();
        match self.start(held) {
            Ok(batch) => self.batch = Some(batch),
            Err(error) if !matches!(error.code(), Code::MemoryLimit | Code::Limit) => {
                return Err(error);
            }
            Err(error) if self.members.len() == 1 => self.members[0].fail(error, listener),
            Err(_) => (0..self.members.len()).for_each(|world| self.start_over(world, ALONE)),
        }
        if self.batch.is_none() {
            self.members.clear();
            return Ok(());
        }
        let is_set_up = |world: usize, member: &Member| world < kept || member.job.origin.is_some();
        let fresh = self.members.iter().enumerate().map(|(world, own)| !is_set_up(world, own));
        let fresh: Vec<bool> = fresh.collect();
        self.serve(Lease::Setup, &fresh, listener)
    }

    fn admit(
        &mut self,
        jobs: &mut dyn Iterator<Item = Result<Job>>,
        listener: &mut dyn Listener,
    ) -> Result<()> {
        let growth = self.growth;
        let expected = |member: &Member| {
            let grown = (member.first_bytes as f64 * growth) as u64;
            grown.max(member.least_bytes).saturating_add(BYTES_PER_RUN)
        };
        let mut bytes = self.members.iter().map(expected).fold(0, u64::saturating_add);
        while self.members.len() < MOST_WORLDS {
            let new = || Result::<_>::Ok(jobs.next().transpose()?.map(Member::new));
            let Some(mut member) =
                self.waiting.pop_front().map_or_else(new, |own| Ok(Some(own)))?
            else {
                self.has_more = false;
                break;
            };
            if let Err(error) = self.measure_up(&mut member) {
                member.fail(error, listener);
                continue;
            }
            bytes = bytes.saturating_add(expected(&member));
            if bytes > self.target_bytes && !self.members.is_empty() {
                self.waiting.push_front(member);
                break;
            }
            self.members.push(member);
        }
        Ok(())
    }

    /// Finds a run's first books and memory, unless its parameters give no world.
    fn measure_up(&self, member: &mut Member) -> Result<()> {
        let (model, Start { seed, parameters }) = (&self.model, &member.job.start);
        member.tick = member.job.origin.as_ref().map_or(0, |origin| origin.state.tick);
        member.books = match member.job.first_state(model)? {
            Some(state) => state.books,
            None => model.constants().found(model.declarations(), *seed, parameters)?.1,
        };
        let plan = model.plan(self.backend.fuses());
        member.first_bytes = Batch::first_bytes(&*self.backend, plan, &member.books);
        Ok(())
    }

    /// The first members go on from the states that are `held`.
    fn start(&self, held: Vec<State<'static>>) -> Result<Batch> {
        let (model, new) = (&self.model, &self.members[held.len()..]);
        let new = new.iter().map(|member| member.job.first_state(model));
        let states = held.into_iter().map(|state| Ok(Some(state))).chain(new);
        let states: Vec<Option<State>> = states.collect::<Result<_>>()?;
        let starts = self.members.iter().map(|own| own.job.start.clone()).collect();
        let state = |world: usize| states[world].as_ref();
        Ok(Batch::start(model, self.backend.clone(), &starts, &state, self.limits.memory)?.0)
    }

    /// Something of the state of each of these worlds, which are in order.
    pub(super) fn read<T: Send>(
        &mut self,
        mut worlds: &[usize],
        take: impl Fn(State) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut taken = Vec::with_capacity(worlds.len());
        while let (Some(first), Some(batch)) = (worlds.first().copied(), &mut self.batch) {
            let end = batch.readable_from(first).end;
            let goes_on = |pair: &[usize]| {
                let between = &self.members[pair[0]..pair[1]];
                pair[1] < end
                    && between.len() <= WIDEST_GAP
                    && !between.iter().any(|own| own.is_spoiled)
            };
            let some;
            (some, worlds) =
                worlds.split_at(1 + worlds.windows(2).take_while(|pair| goes_on(pair)).count());
            let states = batch.executor.read(first..some[some.len() - 1] + 1)?;
            let states = states.into_par_iter().enumerate();
            let wanted = states.filter(|(at, _)| some.binary_search(&(first + at)).is_ok());
            taken.par_extend(wanted.map(|(_, state)| take(state)));
        }
        Ok(taken)
    }
}
