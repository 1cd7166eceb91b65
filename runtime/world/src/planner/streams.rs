//! Names the random streams, and refuses two that would draw alike.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, Input, Op, Value};
use myriad_kernel::{Code, Emitter, Error, Location, Result};

use super::constants;

/// The part of a random key that the plan fixes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stream {
    hash: u32,
    /// How many times the stream has been used before, within the tick.
    run: u32,
    /// Within a repeat, the column of the world that counts its rounds.
    pub rounds: Option<ColumnId>,
    /// How far each of those rounds moves the run number on.
    stride: u32,
}

/// More than a claim can have rounds in one run through the systems.
const CLAIM_STRIDE: u32 = 2048;

#[derive(Default)]
pub(super) struct Streams(BTreeMap<u32, String>);

/// The first four bytes of the name's BLAKE3.
pub(crate) fn stream_hash(full_name: &str) -> u32 {
    u32::from_le_bytes(
        *blake3::hash(full_name.as_bytes()).as_bytes().first_chunk().expect("32 bytes"),
    )
}

impl Streams {
    /// The stream `class:name`.
    pub fn open(&mut self, class: &str, name: &str, declared: Location) -> Result<Stream> {
        let full_name = format!("{class}:{name}");
        let hash = stream_hash(&full_name);
        let owner = self.0.entry(hash).or_insert_with(|| full_name.clone());
        if *owner != full_name {
            let message = format!(
                "the random streams `{owner}` and `{full_name}` have one hash, and would draw alike"
            );
            return Err(Error::new(Code::StreamCollision, message)
                .at(declared)
                .help("rename one of them"));
        }
        Ok(Stream { hash, run: 0, rounds: None, stride: 1 })
    }
}

impl Stream {
    fn key(self, emitter: &mut Emitter) -> [Value; 4] {
        let [low, high] = constants::seed(emitter);
        let rounds =
            emitter.emit(self.rounds.map_or(Op::Word(0), |column| Op::Input(Input::World(column))));
        let passed = emitter.with_word(Binary::Mul, rounds, self.stride);
        [low, high, emitter.word(self.hash), emitter.with_word(Binary::Add, passed, self.run)]
    }

    /// A claim's stream for one of its rounds.
    pub fn of_round(self, run: u32, rounds: Option<ColumnId>) -> Self {
        Self { run, rounds, stride: CLAIM_STRIDE, ..self }
    }

    /// Makes the draws that follow those of `subject` in this tick.
    pub fn begin(self, emitter: &mut Emitter, subject: [Value; 2]) -> Result<()> {
        let words =
            [&self.key(emitter)[..], &subject, &[emitter.emit(Op::Input(Input::Tick))]].concat();
        emitter.call_library("open_stream", &words).map(drop)
    }

    /// The lot of the entity in `slot`: never zero, and unlike any other's.
    pub fn lot(self, emitter: &mut Emitter, slot: Value) -> Result<Value> {
        let words =
            [&[slot][..], &self.key(emitter), &[emitter.emit(Op::Input(Input::Tick))]].concat();
        emitter.call_scalar("lot", &words)
    }
}
