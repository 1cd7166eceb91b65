//! Reads and writes snapshots. `docs/formats.md` gives the format.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};
use rayon::prelude::*;

use super::frames::{Reader, Writer};
use super::header::Header;
use super::{SavedWorld, Snapshot, damaged, disk, states};
use crate::model::Parameters;
use crate::{Digest, Start};

/// As in PNG, the first byte and the line ending show a file that was handled as text.
const MAGIC: &[u8; 12] = b"\x89MYRIAD\r\n\x1a\n\0";
const SIGNATURE_BYTES: u64 = MAGIC.len() as u64 + 4;
const FORMAT: u32 = 2;
const DIGEST_WORDS: usize = 8;
/// They come before a world's parameters.
const SEED_WORDS: usize = 2;

/// Where a snapshot's bytes go.
pub enum Sink<'s> {
    /// A file, which is replaced atomically and durably.
    File(&'s Path),
    /// Any stream.
    Stream(&'s mut (dyn Write + Send)),
}

impl Snapshot<'_> {
    /// Writes the file, and returns once it is on the disk. Whatever stops it, the path then holds
    /// either the whole of this snapshot or what it held before.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(Sink::File(path.as_ref()), |world| self.worlds[world].digest)
    }

    /// Refuses a path to which [`Snapshot::save`] could not write, and changes nothing there.
    pub fn check_path(path: &Path) -> Result<()> {
        disk::check(path).map_err(|error| unwritable(path, &error))
    }

    /// Writes the bytes of the file to any stream.
    pub fn write_to(&self, mut output: impl Write + Send) -> Result<()> {
        self.write(Sink::Stream(&mut output), |world| self.worlds[world].digest)
    }

    /// Each world's `digest` is taken last, while the disk catches up with the rows.
    pub(crate) fn write(&self, sink: Sink, digest: impl Fn(usize) -> Digest + Sync) -> Result<()> {
        self.check_shape()?;
        match sink {
            Sink::File(path) => {
                disk::replace(path, |mut file| self.write_frames(&mut file, &digest))
                    .map_err(|error| unwritable(path, &error))
            }
            Sink::Stream(output) => self.write_frames(output, &digest).map_err(|error| {
                Error::new(Code::Io, format!("cannot write a snapshot: {error}"))
                    .help("check that there is room for it")
            }),
        }
    }

    fn write_frames(
        &self,
        mut output: &mut (dyn Write + Send),
        digest: &(dyn Fn(usize) -> Digest + Sync),
    ) -> io::Result<()> {
        output.write_all(MAGIC)?;
        output.write_all(&FORMAT.to_le_bytes())?;
        let mut frames = Writer::new(&mut output);
        frames.bytes(toml::to_string(&Header::of(self)).map_err(io::Error::other)?.as_bytes())?;
        let words = SEED_WORDS + self.worlds[0].start.parameters.words().len();
        let starts = (0..words).flat_map(|at| self.worlds.iter().map(move |world| world.word(at)));
        frames.words([&Vec::from_iter(starts)[..]].into_iter())?;
        let states = Vec::from_iter(self.worlds.iter().map(|world| &world.state));
        states::write(&mut frames, &self.widths(), &states)?;
        let digests = (0..self.worlds.len()).into_par_iter().map(digest);
        let digests: Vec<[u32; DIGEST_WORDS]> =
            digests.map(|own| bytemuck::cast(*own.as_bytes())).collect();
        let words = (0..DIGEST_WORDS).flat_map(|at| digests.iter().map(move |own| own[at]));
        frames.words([&Vec::from_iter(words)[..]].into_iter())?;
        self.sections.values().try_for_each(|section| frames.bytes(section))?;
        output.flush()
    }

    fn widths(&self) -> Vec<usize> {
        self.tables.iter().map(|table| table.layout.words()).collect()
    }
}

impl Snapshot<'static> {
    /// Reads a file and checks its checksums, unless it would take more than `memory_limit` bytes.
    /// [`Snapshot::states`] then checks what it holds.
    pub fn load(path: impl AsRef<Path>, memory_limit: u64) -> Result<Self> {
        let path = path.as_ref();
        let load = || {
            // Opening a pipe could wait for ever.
            if !fs::metadata(path).map_err(|error| unreadable(&error))?.is_file() {
                return Err(not_a_snapshot("it is not a regular file"));
            }
            let file = File::open(path).map_err(|error| unreadable(&error))?;
            let length = file.metadata().map_err(|error| unreadable(&error))?.len();
            Self::read_frames(BufReader::new(file), length, memory_limit)
        };
        load().map_err(|error| error.prefixed(&format!("cannot load `{}`: ", path.display())))
    }

    /// As [`Snapshot::load`], from the bytes of a file.
    pub fn from_bytes(bytes: &[u8], memory_limit: u64) -> Result<Self> {
        Self::read_frames(bytes, bytes.len() as u64, memory_limit)
            .map_err(|error| error.prefixed("cannot load a snapshot: "))
    }

    fn read_frames(mut input: impl Read + Send, length: u64, memory_limit: u64) -> Result<Self> {
        let format = read_signature(&mut input)?;
        let length = length.saturating_sub(SIGNATURE_BYTES);
        let mut frames = Reader::new(input, length, memory_limit);
        let header: Header = toml::from_slice(&frames.bytes()?)
            .map_err(|error| damaged(format!("its header is malformed ({})", error.message())))?;
        let ((mut snapshot, layout), worlds) = (header.outline()?, header.worlds);
        let overhead = size_of::<SavedWorld>() + 4 * layout.words();
        let leading = if format == 1 { DIGEST_WORDS } else { 0 };
        let mut digests =
            frames.columns(leading + SEED_WORDS + layout.words(), worlds, overhead)?;
        let starts = digests.split_off(leading * worlds);
        let states = states::read(&mut frames, &snapshot.widths(), worlds)?;
        if format > 1 {
            digests = frames.columns(DIGEST_WORDS, worlds, 0)?;
        }

        let (layout, mut words) = (Arc::new(layout), Vec::new());
        for (world, (state, files)) in states.into_iter().zip(header.inputs()).enumerate() {
            words.clear();
            words.extend(starts.iter().skip(world).step_by(worlds));
            let (&[low, high], own) =
                words.split_first_chunk::<SEED_WORDS>().expect("it read them");
            let last = snapshot.worlds.last().map(|last| &last.start.parameters);
            let parameters = match last.filter(|last| last.words() == own && *last.files() == files)
            {
                Some(alike) => alike.clone(),
                None => Parameters::from_words(layout.clone(), own.into(), files),
            };
            let start = Start { seed: u64::from(high) << 32 | u64::from(low), parameters };
            let digest: [u32; DIGEST_WORDS] =
                std::array::from_fn(|at| digests[at * worlds + world]);
            let digest = Digest::from_bytes(bytemuck::cast(digest));
            snapshot.worlds.push(SavedWorld { start, state, digest });
        }
        for name in header.sections {
            snapshot.sections.insert(name, frames.bytes()?.into());
        }
        frames.finish().map(|()| snapshot)
    }
}

impl SavedWorld<'_> {
    fn word(&self, at: usize) -> u32 {
        match at {
            ..SEED_WORDS => (self.start.seed >> (32 * at)) as u32,
            _ => self.start.parameters.words()[at - SEED_WORDS],
        }
    }
}

/// Reads the magic and the format's number, and returns that.
fn read_signature(input: impl Read) -> Result<u32> {
    let mut bytes = Vec::new();
    input.take(SIGNATURE_BYTES).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    let Some(number) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk) else {
        return Err(match &bytes[..] {
            [] => not_a_snapshot("it is empty"),
            [_, b'M', b'Y', b'R', b'I', b'A', b'D', ..] => {
                damaged("it was cut short, or changed as if it were text")
            }
            _ => not_a_snapshot("it is not a Myriad snapshot"),
        });
    };
    match u32::from_le_bytes(*number) {
        format @ 1..=FORMAT => Ok(format),
        0 => Err(damaged("there is no format 0")),
        newer => {
            let message = format!("it is in format {newer}, and this release reads up to {FORMAT}");
            Err(Error::new(Code::SnapshotFormat, message).help("use a newer release of Myriad"))
        }
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(Code::Io, format!("cannot write `{}`: {error}", path.display()))
        .help("check that its folder exists and has room; an earlier save there is intact")
}

pub(super) fn unreadable(error: &io::Error) -> Error {
    Error::new(Code::Io, error.to_string()).help("check the path and its permissions")
}

fn not_a_snapshot(why: &str) -> Error {
    Error::new(Code::Snapshot, why).help("give a file that `myriad run --save` wrote")
}
