//! The files that a run writes as it goes, and at its end.

mod arguments;
mod grids;
mod lineage;
mod projection;
mod stream;
mod trace;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use myriad::experiment::{Provenance, RunManifest};
use myriad::formats::Cell;
use myriad::{Code, Error, Measurement, Result, Simulation, Snapshot, TableView};

use crate::chart::{Chart, Column, Line, Plot, of_the_ended};
use crate::events_file;
use crate::terminal::counted;
pub use arguments::OutputArguments;
use grids::GridFiles;
use lineage::LineageFile;
use projection::Projection;
use stream::{CheckedStream, Stream};
use trace::TraceFile;

/// Where a run comes from, as far as its outputs care.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    /// The snapshot that it goes on from, and the file of that.
    pub resumed: Option<(&'a Snapshot<'a>, &'a Path)>,
    /// Whether it writes snapshots of its own.
    pub saves: bool,
    pub overwrite: bool,
}

/// With `S` as [`CheckedStream`], outputs that have been checked and not yet touched.
pub struct Outputs<S = Stream> {
    metrics: Option<S>,
    events: Option<S>,
    tables: Vec<(TableView, S)>,
    projection: Option<Projection<S>>,
    lineage: Option<LineageFile<S>>,
    rest: Rest,
}

pub type CheckedOutputs = Outputs<CheckedStream>;

/// The outputs that are no streams of rows, and when things are written.
struct Rest {
    grids: Vec<GridFiles>,
    plot: Option<(Line, Plot)>,
    manifest: Option<PathBuf>,
    trace_path: Option<PathBuf>,
    trace: Option<TraceFile>,
    snapshot: Option<PathBuf>,
    provenance: Option<Provenance>,
    every: NonZeroU32,
    state_every: Option<NonZeroU32>,
    /// The last tick whose metrics were written, or passed over.
    measured: Option<u32>,
    saves: bool,
    overwrite: bool,
}

/// Whether a section of a snapshot is about an output, which is named after its option.
pub fn is_own_section(name: &str) -> bool {
    name.starts_with("--")
}

impl CheckedOutputs {
    /// Starts the files of a run that will end at the tick `until`, and writes its first state.
    pub fn open(
        self,
        simulation: &mut Simulation,
        until: u32,
        save: Option<&Path>,
    ) -> Result<Outputs> {
        let Self { metrics, events, tables, projection, lineage, mut rest } = self;
        let (model, starts) = (simulation.model(), simulation.starts());
        if lineage.is_some() && starts.len() > 1 {
            return Err(Error::new(Code::Usage, "a lineage is of one world")
                .help("make a run for each seed"));
        }
        let may_exist = rest.overwrite || rest.snapshot.is_some();
        for grid in &rest.grids {
            grid.check(starts, (simulation.tick(), rest.state_every, until), may_exist)?;
        }
        if let Some(path) = &rest.manifest {
            let snapshot = rest.snapshot.as_deref();
            let refusal = Error::new(Code::Usage, "this run could not be repeated from a manifest");
            if snapshot.zip(save).is_some_and(|(from, to)| myriad::formats::is_same_file(from, to))
            {
                return Err(refusal.help(
                    "give `--save` another name, so that the snapshot that it goes on from is kept",
                ));
            }
            if !starts.are_replicates() {
                return Err(refusal.help("give all worlds the same parameters"));
            }
            let folder = path.parent().unwrap_or(Path::new(""));
            rest.provenance = Some(Provenance::new(folder, model, starts.parameters(0), snapshot)?);
        }
        rest.trace =
            rest.trace_path.take().map(|path| TraceFile::open(&path, simulation)).transpose()?;
        let tables = tables.into_iter().map(|(view, own)| Ok((view, own.open()?)));
        let mut outputs = Outputs {
            tables: tables.collect::<Result<_>>()?,
            metrics: metrics.map(CheckedStream::open).transpose()?,
            events: events.map(CheckedStream::open).transpose()?,
            lineage: lineage.map(LineageFile::open).transpose()?,
            projection: projection.map(|own| own.open(simulation.starts().len())).transpose()?,
            rest,
        };
        outputs.write(simulation, &[]).map(|()| outputs)
    }
}

impl Outputs {
    fn want_metrics(&self) -> bool {
        self.metrics.is_some() || self.rest.plot.is_some()
    }

    /// Whether they need each tick measured.
    pub fn are_listening(&self) -> bool {
        self.events.is_some()
            || self.lineage.is_some()
            || self.want_metrics() && self.rest.every.get() == 1
    }

    /// The most ticks that may run from `tick` before they are written again.
    pub fn ticks_to_next(&self, tick: u32) -> u32 {
        let sparse = (self.projection.is_some() || self.want_metrics() && !self.are_listening())
            .then_some(self.rest.every);
        let stops = sparse.into_iter().chain(self.rest.state_every);
        stops.map(|every| every.get() - tick % every).min().unwrap_or(u32::MAX)
    }

    /// Adds the ticks that were just committed, and what is due where the worlds now stand.
    pub fn write(
        &mut self,
        simulation: &mut Simulation,
        measurements: &[Measurement],
    ) -> Result<()> {
        for measurement in measurements {
            self.write_events(simulation, measurement)?;
            self.write_metrics(simulation, measurement)?;
        }
        self.lineage.iter_mut().try_for_each(|own| own.write(simulation, measurements))?;
        let tick = simulation.tick();
        if self.want_metrics() && tick % self.rest.every == 0 && self.rest.measured < Some(tick) {
            let measurement = simulation.measure()?;
            self.write_metrics(simulation, &measurement)?;
        }
        if let Some(projection) = self.projection.as_mut().filter(|_| tick % self.rest.every == 0) {
            projection.write(simulation)?;
        }
        if self.rest.state_every.is_some_and(|every| tick % every == 0) {
            self.write_state(simulation)?;
        }
        self.rest.trace.iter_mut().try_for_each(TraceFile::write)?;
        self.streams().try_for_each(Stream::flush)
    }

    fn write_events(&mut self, simulation: &Simulation, measurement: &Measurement) -> Result<()> {
        match &mut self.events {
            Some(stream) if stream.has_columns() => {
                measurement.events.iter().try_for_each(|event| {
                    stream.write_row(
                        simulation.starts().seed(event.world),
                        measurement.tick,
                        event.cells(),
                    )
                })
            }
            Some(stream) => stream.write_lines(&events_file::rows(simulation, measurement)),
            None => Ok(()),
        }
    }

    fn write_metrics(&mut self, simulation: &Simulation, measurement: &Measurement) -> Result<()> {
        let tick = measurement.tick;
        self.rest.measured = Some(tick);
        let has_run =
            |world: &usize| simulation.stopped_after(*world).is_none_or(|last| tick <= last);
        for world in
            (0..measurement.worlds.len()).filter(|_| tick % self.rest.every == 0).filter(has_run)
        {
            let (seed, values) = (simulation.starts().seed(world), &measurement.worlds[world]);
            if let Some(stream) = &mut self.metrics {
                stream.write_row(seed, tick, values.iter().map(|value| value.cell()))?;
            }
            if let Some((line, plot)) = &mut self.rest.plot {
                line.add(&plot.metrics, (tick.into(), tick.into()), |metric| {
                    values[metric].number()
                });
            }
        }
        Ok(())
    }

    /// Writes the tables and grids as the worlds stand, but none that a file has already.
    pub fn write_state(&mut self, simulation: &mut Simulation) -> Result<()> {
        let (Self { tables, rest, .. }, now) = (self, simulation.tick());
        if tables.is_empty() && rest.grids.is_empty() {
            return Ok(());
        }
        simulation.read_worlds(|start, state| {
            let is_new = |written: Option<u32>| written < Some(state.tick);
            for (view, stream) in tables.iter_mut().filter(|(_, stream)| is_new(stream.state_tick))
            {
                let write = |cells: &[Cell]| {
                    stream.write_row(start.seed, state.tick, cells.iter().copied())
                };
                view.rows(&start.parameters, state, write)?;
            }
            let mut grids = rest.grids.iter().filter(|grid| is_new(grid.state_tick));
            grids.try_for_each(|grid| grid.write(start, state, rest.overwrite))
        })?;
        tables.iter_mut().for_each(|(_, stream)| stream.state_tick = Some(now));
        rest.grids.iter_mut().for_each(|grid| grid.state_tick = Some(now));
        Ok(())
    }

    fn streams(&mut self) -> impl Iterator<Item = &mut Stream> {
        let tables = self.tables.iter_mut().map(|(_, stream)| stream);
        let projection = self.projection.iter_mut().map(|own| &mut own.stream);
        self.metrics.iter_mut().chain(&mut self.events).chain(tables).chain(projection)
    }

    /// Puts them on the disk, and returns the sections from which a resumed run continues them.
    pub fn sections(&mut self) -> Result<BTreeMap<String, Vec<u8>>> {
        let lineage = self.lineage.as_mut().map(LineageFile::section);
        self.streams().map(Stream::section).chain(lineage).collect()
    }

    /// Ends the files, and writes those that tell of the run as a whole.
    pub fn finish(self, simulation: &mut Simulation, until: u32) -> Result<()> {
        let Self { metrics, events, tables, projection, lineage, mut rest } = self;
        // The run that goes on from an unfinished one will need their names.
        if simulation.tick() < until {
            rest.manifest = None;
            rest.plot.take_if(|_| rest.saves);
        }
        let tables =
            tables.into_iter().map(|(_, stream)| stream).chain(projection.map(|own| own.stream));
        // One file that cannot be ended is no reason to leave the others unreadable.
        let ended: Vec<Result<()>> =
            metrics.into_iter().chain(events).chain(tables).map(Stream::finish).collect();
        let traced = rest.trace.take().map(|trace| trace.finish(rest.overwrite));
        let goes_on = simulation.tick() < until && rest.saves;
        let descent = lineage.map(|own| own.finish(simulation, goes_on, rest.overwrite));
        ended.into_iter().chain(traced).chain(descent).collect::<Result<()>>()?;
        if let Some((line, plot)) = rest.plot {
            let worlds = counted(simulation.starts().len() as u64, "world", "worlds");
            let is_early = |world: &usize| {
                simulation.stopped_after(*world).is_some_and(|last| last < simulation.tick())
            };
            let ended = (0..simulation.starts().len()).filter(is_early).count();
            let ended = of_the_ended(if simulation.starts().len() > 1 { ended as u64 } else { 0 });
            let title = format!("{}, {worlds}{ended}", simulation.model().name());
            plot.draw(
                &Chart { title, columns: vec![Column::over_time(vec![line])] },
                rest.overwrite,
            )?;
        }
        let Some((path, provenance)) = rest.manifest.zip(rest.provenance) else { return Ok(()) };
        RunManifest::new(provenance, simulation)?.save(&path, rest.overwrite)
    }
}
