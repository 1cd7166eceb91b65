//! `--lineage`: who descends from whom.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use myriad::formats::{NewFile, unwritable};
use myriad::lineage::{self, CSV_HEADING, Life, Lineage};
use myriad::{Code, Error, Measurement, Model, Result, Simulation};

use super::Past;
use super::stream::{CheckedStream, Stream};
use crate::{output, terminal};

const NEWICK_ENDINGS: [&str; 4] = ["nwk", "newick", "tre", "tree"];
/// The living are written so many at a time.
const ROWS_PER_WRITE: usize = 1 << 14;

#[derive(Args)]
pub struct LineageArguments {
    /// Write each entity's parents, birth and death to this .csv (ALife standard) or .nwk (Newick) file
    #[arg(long, value_name = "FILE")]
    lineage: Option<PathBuf>,
    /// Keep only the living and their ancestors
    #[arg(long, requires = "lineage")]
    prune: bool,
}

pub enum LineageFile<S> {
    /// The dead are written as they die, and the living at the end.
    Streamed(S),
    /// Nothing can be written until it is known who is left.
    Held { lineage: Lineage, section: String, path: PathBuf, is_newick: bool },
}

impl LineageArguments {
    pub fn path(&self) -> Option<&Path> {
        self.lineage.as_deref()
    }

    pub fn check(&self, model: &Model, past: Past) -> Result<Option<LineageFile<CheckedStream>>> {
        let Some(path) = self.path() else { return Ok(None) };
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_newick = NEWICK_ENDINGS.contains(&&*ending);
        if !is_newick && ending != "csv" {
            return Err(Error::new(
                Code::Usage,
                format!("`{}` has no format for a lineage", path.display()),
            )
            .help("end its name with `.csv` or `.nwk`"));
        }
        let section = format!(
            "--lineage {}",
            if self.prune {
                "pruned"
            } else if is_newick {
                "whole"
            } else {
                "streamed"
            }
        );
        let saved = past.resumed.map(|(snapshot, _)| snapshot.sections.get(&section));
        if !model.keeps_lineage() || saved == Some(None) {
            return Err(Error::new(
                Code::Usage,
                "the saved run did not record its dead in this way, so it cannot be continued",
            )
            .help("give `--lineage` from the start, with the same format and `--prune`"));
        }
        if !self.prune && !is_newick {
            let stream = CheckedStream::of_lines(section, path, past)?.cut_at_save();
            if past.resumed.is_some() && !stream.is_continued() {
                terminal::notice(&format!(
                    "`{}` will lack those who died before the save: the saved run's file has them",
                    path.display()
                ));
            }
            return Ok(Some(LineageFile::Streamed(stream)));
        }
        output::check_free(path, past.overwrite)?;
        NewFile::create(path)?;
        let lineage = saved
            .flatten()
            .map_or_else(|| Ok(Lineage::new(self.prune)), |bytes| Lineage::from_bytes(bytes))?;
        Ok(Some(LineageFile::Held { lineage, section, path: path.into(), is_newick }))
    }
}

impl LineageFile<CheckedStream> {
    pub fn open(self) -> Result<LineageFile<Stream>> {
        Ok(match self {
            Self::Held { lineage, section, path, is_newick } => {
                LineageFile::Held { lineage, section, path, is_newick }
            }
            Self::Streamed(stream) => {
                let mut stream = stream.open()?;
                if stream.is_empty() {
                    stream.write_lines(CSV_HEADING.as_bytes())?;
                }
                LineageFile::Streamed(stream)
            }
        })
    }
}

fn write_rows(
    stream: &mut Stream,
    model: &Model,
    lives: impl IntoIterator<Item = Life>,
) -> Result<()> {
    let mut rows = Vec::new();
    lineage::write_csv(model, lives, &mut rows).expect("memory takes all");
    stream.write_lines(&rows)
}

impl LineageFile<Stream> {
    pub fn write(
        &mut self,
        simulation: &mut Simulation,
        measurements: &[Measurement],
    ) -> Result<()> {
        let (model, ended) =
            (simulation.model().clone(), measurements.iter().flat_map(|own| Life::ended(own, 0)));
        let lineage = match self {
            Self::Streamed(stream) => return write_rows(stream, &model, ended),
            Self::Held { lineage, .. } => lineage,
        };
        lineage.extend(ended);
        if lineage.is_overgrown() {
            simulation.read_worlds(|_, state| {
                lineage.prune(&model, state);
                Ok(())
            })?;
        }
        Ok(())
    }

    pub fn section(&mut self) -> Result<(String, Vec<u8>)> {
        match self {
            Self::Streamed(stream) => stream.section(),
            Self::Held { lineage, section, .. } => Ok((section.clone(), lineage.to_bytes())),
        }
    }

    /// A run that will be resumed leaves a held lineage to the one that goes on.
    pub fn finish(
        mut self,
        simulation: &mut Simulation,
        goes_on: bool,
        overwrite: bool,
    ) -> Result<()> {
        let model = simulation.model().clone();
        simulation.read_worlds(|_, state| match &mut self {
            Self::Streamed(stream) => {
                let mut living = Life::living(&model, state).peekable();
                while living.peek().is_some() {
                    write_rows(stream, &model, living.by_ref().take(ROWS_PER_WRITE))?;
                }
                Ok(())
            }
            Self::Held { .. } if goes_on => Ok(()),
            Self::Held { lineage, path, is_newick, .. } => {
                let (draft, lives) = (NewFile::create(path)?, lineage.lives(&model, state));
                let mut file = BufWriter::new(draft.file()?);
                let written = match is_newick {
                    true => lineage::write_newick(&lives, &mut file),
                    false => file
                        .write_all(CSV_HEADING.as_bytes())
                        .and_then(|()| lineage::write_csv(&model, lives, &mut file)),
                };
                written.and_then(|()| file.flush()).map_err(|error| unwritable(path, &error))?;
                draft.keep(overwrite)
            }
        })
    }
}
