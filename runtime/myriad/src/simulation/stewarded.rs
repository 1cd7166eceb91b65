//! The worlds of a model that has a steward. They answer the calls that an `Authority` does.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use myriad_kernel::ir::{ColumnRef, TableId};
use myriad_kernel::{Code, Error, Result};
use myriad_world::ecs::{Plugin, World};
use myriad_world::executor::{State, Traffic};
use myriad_world::snapshot::{self, Sink, Snapshot};
use myriad_world::stats::Stats;
use myriad_world::trace::Tracer;
use myriad_world::{Digest, Health, Measurement, Model, Outcome, Start, Starts};

use crate::{Runtime, Steward};

/// Each world has an executor of its own, so these cost far more than those of a batch.
const MOST_WORLDS: usize = 4096;
/// An advance ends after about this long.
const ADVANCE_TIME: Duration = Duration::from_millis(200);

pub(super) struct Stewarded {
    model: Model,
    runtime: Runtime,
    pub steward: Box<dyn Steward>,
    pub worlds: Vec<World>,
    starts: Starts,
    tick: u32,
    stops: Vec<Option<u32>>,
    /// How many ticks go in one step.
    stride: u32,
    /// How many of each world's notices have been taken.
    told: Vec<usize>,
}

/// A world's sections are under its number, in a snapshot of several.
fn section_name(world: usize, name: &str) -> String {
    format!("{world}/{name}")
}

impl Stewarded {
    pub fn start(runtime: &Runtime, model: &Model, starts: &Starts) -> Result<Self> {
        Self::new(runtime, model, starts, |steward, world, _| steward.take_turn(world, runtime))
    }

    pub fn resume(runtime: &Runtime, model: &Model, saved: &Snapshot) -> Result<Self> {
        let mut own =
            Self::new(runtime, model, &saved.starts().into_iter().collect(), |_, world, at| {
                // The forks of one world share its sections.
                let has_own =
                    saved.sections.keys().any(|name| name.starts_with(&section_name(at, "")));
                let prefix = section_name(if has_own { at } else { 0 }, "");
                let mut alone = saved.of_world(at);
                alone.sections.extend(saved.sections.iter().filter_map(|(name, bytes)| {
                    Some((name.strip_prefix(&prefix)?.into(), bytes[..].into()))
                }));
                world.restore(&alone).map(drop)
            })?;
        own.tick = saved.tick;
        Ok(own)
    }

    fn new(
        runtime: &Runtime,
        model: &Model,
        starts: &Starts,
        prepare: impl Fn(&mut dyn Steward, &mut World, usize) -> Result<()>,
    ) -> Result<Self> {
        if !(1..=MOST_WORLDS).contains(&starts.len()) {
            let message =
                format!("a model with a steward runs from 1 to {MOST_WORLDS} worlds together");
            return Err(Error::new(Code::Limit, message).help("use a sweep"));
        }
        let (mut steward, mut worlds) = (runtime.steward_of(model)?, Vec::new());
        for (at, Start { seed, parameters }) in starts.iter().enumerate() {
            model.check(&parameters)?;
            let mut world = World::with(runtime, Plugin::from(model).parameters(parameters), seed)?;
            prepare(&mut *steward, &mut world, at)?;
            worlds.push(world);
        }
        let (model, runtime, starts, told) =
            (model.clone(), runtime.clone(), starts.clone(), vec![0; worlds.len()]);
        let mut own = Self {
            model,
            runtime,
            steward,
            worlds,
            starts,
            tick: 0,
            stops: Vec::new(),
            stride: 1,
            told,
        };
        own.take_stock().map(|()| own)
    }

    fn take_stock(&mut self) -> Result<()> {
        let stop = |world: &mut World| Ok(world.has_stopped()?.then(|| world.tick()));
        self.stops = self.worlds.iter_mut().map(stop).collect::<Result<_>>()?;
        self.starts = self.worlds.iter().map(|world| world.start().clone()).collect();
        Ok(())
    }

    pub fn take_notices(&mut self) -> Vec<String> {
        let news = self.worlds.iter().zip(&mut self.told).flat_map(|(world, told)| {
            world.notices().iter().skip(std::mem::replace(told, world.notices().len()))
        });
        news.cloned().collect()
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn starts(&self) -> &Starts {
        &self.starts
    }

    pub fn tick(&self) -> u32 {
        self.tick
    }

    pub fn earliest_tick(&self) -> u32 {
        self.worlds.iter().map(World::earliest_tick).max().unwrap_or(0)
    }

    pub fn stopped_after(&self, world: usize) -> Option<u32> {
        self.stops[world]
    }

    pub fn has_ended(&self) -> bool {
        self.stops.iter().all(Option::is_some)
    }

    pub fn entities(&self, world: usize) -> u64 {
        self.worlds[world].entities()
    }

    pub fn all_entities(&self) -> u64 {
        self.worlds.iter().map(World::entities).sum()
    }

    pub fn advance(&mut self, ticks: u32, measured: bool) -> Result<Vec<Measurement>> {
        let (began, first, end) =
            (Instant::now(), self.tick, myriad_world::tick_after(self.tick, ticks)?);
        self.worlds.iter_mut().try_for_each(|world| world.listen_to_all(measured))?;
        let mut measurements = Vec::new();
        while self.tick < end && began.elapsed() < ADVANCE_TIME && !self.has_ended() {
            let (before, ticks) =
                (Instant::now(), if measured { 1 } else { self.stride.min(end - self.tick) });
            let stepped = self
                .step(self.tick + ticks)
                .and_then(|()| measured.then(|| self.measure_tick()).transpose());
            match stepped {
                Ok(measurement) => measurements.extend(measurement),
                // The good ticks are the caller's first. The next call meets the error again.
                Err(_)
                    if measured
                        && self.tick > first
                        && measurements.len() == (self.tick - first) as usize =>
                {
                    break;
                }
                Err(error) => return Err(error),
            }
            let affordable = f64::from(ticks) * ADVANCE_TIME.div_duration_f64(before.elapsed());
            self.stride = (affordable as u32).clamp(1, 4 * ticks.max(self.stride).min(256));
        }
        if self.has_ended() {
            self.tick = end;
        }
        Ok(measurements)
    }

    /// After an error all stand at the last tick that was good for all.
    fn step(&mut self, mut until: u32) -> Result<()> {
        let mut outcome = Ok(());
        for world in &mut self.worlds {
            while world.tick() < until && !world.has_stopped()? {
                let turn = self.steward.next_turn(world).max(world.tick() + 1);
                if let Err(error) = world.step(turn.min(until) - world.tick()) {
                    (until, outcome) = (world.tick(), Err(error));
                } else if world.tick() == turn
                    && let Err(error) = self.steward.take_turn(world, &self.runtime)
                {
                    (until, outcome) =
                        (turn - 1, Err(error.prefixed(&format!("after tick {}, ", turn - 1))));
                }
            }
        }
        for world in self.worlds.iter_mut().filter(|world| world.tick() > until) {
            world.listen_to_all(false).and_then(|()| world.rewind(until))?;
        }
        self.tick = until;
        self.take_stock().and(outcome)
    }

    fn measure_tick(&mut self) -> Result<Measurement> {
        let mut measurement = self.measure()?;
        for (at, world) in self.worlds.iter_mut().enumerate() {
            world.take_all_events(&mut measurement, at)?;
            if world.tick() < self.tick {
                measurement.worlds[at].clear();
            }
        }
        Ok(measurement)
    }

    pub fn measure(&mut self) -> Result<Measurement> {
        let mut all = self.worlds[0].measure()?;
        for world in &mut self.worlds[1..] {
            all.worlds.append(&mut world.measure()?.worlds);
        }
        all.tick = self.tick;
        Ok(all)
    }

    pub fn set_starts(&mut self, starts: Vec<Start>) -> Result<()> {
        self.model.check_starts(&self.starts, &starts)?;
        self.worlds.iter_mut().zip(starts).try_for_each(|(world, start)| world.set_start(start))?;
        self.take_stock()
    }

    /// The worlds are made anew, so they cannot be rewound to before it.
    pub fn reload(&mut self, model: &Model) -> Result<Vec<String>> {
        let (old, runtime) = (self.model.clone(), self.runtime.clone());
        let saved = self.snapshot()?;
        let (migrated, notes) =
            saved.migrate_with(model, &[], |own| snapshot::take_edits([&old, model], own))?;
        let new = Self::resume(&runtime, model, &migrated)?;
        *self = new;
        Ok(notes)
    }

    pub fn rewind(&mut self, tick: u32) -> Result<()> {
        myriad_world::check_rewind(tick, self.earliest_tick()..=self.tick)?;
        self.worlds
            .iter_mut()
            .filter(|world| world.tick() >= tick)
            .try_for_each(|world| world.rewind(tick))?;
        self.tick = tick;
        self.take_stock()
    }

    pub fn move_to(&mut self, runtime: &Runtime) -> Result<()> {
        self.worlds.iter_mut().try_for_each(|world| world.move_to(runtime))?;
        self.told.fill(0);
        self.runtime = runtime.clone();
        Ok(())
    }

    pub fn snapshot(&mut self) -> Result<Snapshot<'_>> {
        let mut each = Vec::from_iter(self.worlds.iter_mut().map(World::snapshot)).into_iter();
        let first = each.next().expect("there is a world")?;
        let mut all =
            Snapshot { files: self.model.files().clone(), tick: self.tick, ..first.outline() };
        for (at, own) in [Ok(first)].into_iter().chain(each).enumerate() {
            let own = own?;
            if !own.fits(&self.model) {
                return Err(Error::new(
                    Code::Unsupported,
                    "the steward has added kinds or components to its model",
                )
                .help("declare them all in the manifest"));
            }
            all.sections.extend(
                own.sections.into_iter().map(|(name, bytes)| (section_name(at, &name), bytes)),
            );
            all.worlds.extend(own.worlds);
        }
        Ok(all)
    }

    pub fn write_snapshot(
        &mut self,
        sink: Sink,
        sections: &BTreeMap<String, Vec<u8>>,
    ) -> Result<()> {
        let mut snapshot = self.snapshot()?;
        snapshot
            .sections
            .extend(sections.iter().map(|(name, bytes)| (name.clone(), bytes.clone().into())));
        match sink {
            Sink::File(path) => snapshot.save(path),
            Sink::Stream(output) => snapshot.write_to(output),
        }
    }

    pub fn digests(&mut self) -> Result<Vec<Digest>> {
        self.worlds.iter_mut().map(World::digest).collect()
    }

    pub fn outcomes(
        &mut self,
        next: &mut usize,
        visit: &mut dyn FnMut(Outcome) -> Result<()>,
    ) -> Result<()> {
        for world in &mut self.worlds[*next..] {
            visit(Outcome {
                seed: world.start().seed,
                tick: world.tick(),
                has_stopped: world.has_stopped()?,
                entities: world.entities(),
                metrics: world.measure()?.worlds.remove(0),
                digest: world.digest()?,
                ledger_root: world.ledger().ok().map(|ledger| ledger.root()),
                health: world.health()?,
            })?;
            *next += 1;
        }
        Ok(())
    }

    pub fn read_worlds(
        &mut self,
        next: &mut usize,
        visit: &mut dyn FnMut(&Start, &State) -> Result<()>,
    ) -> Result<()> {
        for world in &mut self.worlds[*next..] {
            visit(&self.starts.get(*next), &world.state()?.1)?;
            *next += 1;
        }
        Ok(())
    }

    pub fn row_count(&mut self, world: usize, table: TableId) -> Result<usize> {
        self.worlds[world].rows(table)
    }

    pub fn words(
        &mut self,
        world: usize,
        column: ColumnRef,
        rows: Range<usize>,
    ) -> Result<Vec<u32>> {
        self.worlds[world].words(column, rows)
    }

    #[cfg(feature = "gpu")]
    pub fn device_column(
        &mut self,
        world: usize,
        column: ColumnRef,
    ) -> Result<Option<Vec<myriad_world::executor::DevicePiece>>> {
        self.worlds[world].device_column(column)
    }

    pub fn stats(&mut self) -> Result<Stats> {
        let mut all = self.worlds[0].stats()?;
        self.worlds[1..].iter_mut().try_for_each(|world| world.stats().map(|own| all.add(&own)))?;
        Ok(all)
    }

    pub fn health(&mut self, world: usize) -> Result<Vec<Health>> {
        self.worlds[world].health()
    }

    pub fn trace(&mut self, tracer: Option<Tracer>) {
        self.worlds.iter_mut().for_each(|world| world.trace(tracer.clone()));
    }

    pub fn traffic(&mut self) -> Result<Traffic> {
        Ok(self.worlds.iter().fold(Traffic::default(), |all, world| all + world.traffic()))
    }

    pub fn step_seconds(&mut self, ticks: u32) -> Result<Vec<f64>> {
        self.worlds.iter_mut().for_each(|world| world.time_steps(true));
        let stepped = self.step(myriad_world::tick_after(self.tick, ticks)?);
        let seconds = self.worlds.iter_mut().filter_map(|world| world.time_steps_so_far());
        let seconds =
            seconds.reduce(|all, own| all.iter().zip(own).map(|(all, own)| all + own).collect());
        self.worlds.iter_mut().for_each(|world| world.time_steps(false));
        stepped.map(|()| seconds.unwrap_or_default())
    }
}
