//! `--trace`: a run's timeline, written as it goes.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use myriad::formats::{NewFile, unwritable};
use myriad::trace::{TraceWriter, Tracer};
use myriad::{Result, Simulation};

pub struct TraceFile {
    path: PathBuf,
    draft: NewFile,
    tracer: Tracer,
    writer: TraceWriter<BufWriter<File>>,
}

impl TraceFile {
    pub fn open(path: &Path, simulation: &mut Simulation) -> Result<Self> {
        let (draft, tracer) = (NewFile::create(path)?, Tracer::default());
        let writer = TraceWriter::new(BufWriter::new(draft.file()?));
        let writer = writer.map_err(|error| unwritable(path, &error))?;
        simulation.trace(Some(tracer.clone()));
        Ok(Self { path: path.into(), draft, tracer, writer })
    }

    pub fn write(&mut self) -> Result<()> {
        self.writer.write(&self.tracer).map_err(|error| unwritable(&self.path, &error))
    }

    pub fn finish(mut self, overwrite: bool) -> Result<()> {
        self.write()?;
        self.writer.finish().map_err(|error| unwritable(&self.path, &error))?;
        self.draft.keep(overwrite)
    }
}
