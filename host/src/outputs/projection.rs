//! `--project`: each world's projection, as a line of JSON for each frame.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use myriad::projection::{Frame, Projector, Replica};
use myriad::{Code, Error, Model, Result, Simulation, Visibility};
use serde::{Deserialize, Serialize};

use super::Past;
use super::stream::{CheckedStream, Stream};

#[derive(Args)]
pub struct ProjectionArguments {
    /// Write a full view and then what changes in each tick to this .jsonl file
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
    /// Whom the projection is for
    #[arg(long, default_value = "public", requires = "project", value_parser = audience_parser())]
    audience: Visibility,
    /// Project only the components of this dirty channel [default: all]
    #[arg(long, value_name = "NAME", requires = "project")]
    channel: Vec<String>,
}

fn audience_parser() -> impl TypedValueParser<Value = Visibility> {
    PossibleValuesParser::new(["public", "refinement", "private"])
        .try_map(|name| serde_json::from_value(name.into()))
}

/// A line has no seed, from which all that is hidden could be worked out.
#[derive(Serialize, Deserialize)]
struct Line {
    world: usize,
    #[serde(flatten)]
    frame: Frame,
}

pub struct Projection<S> {
    pub stream: S,
    /// One for each world, once it is open.
    projectors: Vec<Projector>,
}

impl ProjectionArguments {
    pub fn path(&self) -> Option<&Path> {
        self.project.as_deref()
    }

    pub fn check(&self, model: &Model, past: Past) -> Result<Option<Projection<CheckedStream>>> {
        let Some(path) = self.path() else { return Ok(None) };
        let projector = Projector::new(self.audience).only(&self.channel);
        projector.schema(model)?;
        // A file that another audience has been given is not one to go on with.
        let section = format!("--project {:?} {}", self.audience, self.channel.join(" "));
        Ok(Some(Projection {
            stream: CheckedStream::of_lines(section, path, past)?,
            projectors: vec![projector],
        }))
    }
}

impl Projection<CheckedStream> {
    /// A file that is continued says what its reader already knows.
    pub fn open(self, worlds: usize) -> Result<Projection<Stream>> {
        let (stream, mut replicas) = (self.stream.open()?, vec![Replica::default(); worlds]);
        stream.each_line_so_far(|line| {
            let Line { world, frame } = serde_json::from_str(line).map_err(|error| {
                Error::new(Code::Input, format!("a line of the projection is malformed: {error}"))
                    .help("write to a new file")
            })?;
            replicas.get_mut(world).map_or(Ok(()), |replica| replica.apply(&frame))
        })?;
        let projectors =
            replicas.into_iter().map(|replica| self.projectors[0].clone().after(replica));
        Ok(Projection { stream, projectors: projectors.collect() })
    }
}

impl Projection<Stream> {
    pub fn write(&mut self, simulation: &mut Simulation) -> Result<()> {
        let (model, mut projectors) =
            (simulation.model().clone(), self.projectors.iter_mut().enumerate());
        simulation.read_worlds(|_, state| {
            let (world, projector) = projectors.next().expect("each world has one");
            let Some(frame) = projector.project(&model, state)? else { return Ok(()) };
            let mut line = serde_json::to_vec(&Line { world, frame }).expect("it is plain data");
            line.push(b'\n');
            self.stream.write_lines(&line)
        })
    }
}
