//! The states of some worlds as frames: first their counts, and then their rows. Each column runs
//! across all the worlds, so that many small worlds pack as well as one large one.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use myriad_kernel::Result;

use super::damaged;
use super::frames::{Reader, Writer, most_bytes};
use super::memory::zeros;
use crate::executor::{Books, State};
use crate::plan::MOST_ROWS;

/// The counts that come before the rows of each table: the tick, the slots and the free ids.
const OWN_COUNTS: usize = 3;
const MOST_COPIED_BYTES: usize = 4 << 20;

/// `widths` are the columns of each table.
pub fn write(
    frames: &mut Writer<impl Write + Send>,
    widths: &[usize],
    states: &[&State],
) -> io::Result<()> {
    let count = |at: usize, state: &State| match at.checked_sub(OWN_COUNTS) {
        Some(table) => state.books.rows[table],
        None => [state.tick, state.books.slots, state.books.free][at],
    };
    let counts = (0..OWN_COUNTS + widths.len())
        .flat_map(|at| states.iter().map(move |state| count(at, state)));
    frames.words([&Vec::from_iter(counts)[..]].into_iter())?;
    let rows = columns(widths)
        .flat_map(|(table, column)| states.iter().map(move |state| &*state.tables[table][column]));
    frames.words(rows.chain(states.iter().map(|state| state.free.as_flattened())))
}

pub fn read(
    frames: &mut Reader<impl Read + Send>,
    widths: &[usize],
    worlds: usize,
) -> Result<Vec<State<'static>>> {
    let handles = widths.len() + widths.iter().sum::<usize>();
    let overhead = size_of::<State>() + handles * size_of::<Cow<[u32]>>();
    let counts = frames.columns(OWN_COUNTS + widths.len(), worlds, overhead)?;
    let counts = Vec::from_iter(counts.chunks(worlds));
    let (&[ticks, slots, free], rows) = counts.split_first_chunk().expect("it read them");

    let mut words = 0;
    for (counts, width) in rows.iter().zip(widths).chain([(&free, &2)]) {
        if let Some(count) = counts.iter().find(|count| **count > MOST_ROWS) {
            return Err(damaged(format!("it claims {count} rows, and the limit is {MOST_ROWS}")));
        }
        let all: u64 = counts.iter().copied().map(u64::from).sum();
        words = all.saturating_mul(*width as u64).saturating_add(words);
    }
    frames.expect(words, 0)?;

    // The columns of all worlds, in the order of the file.
    let lengths = columns(widths).flat_map(|(table, _)| rows[table]);
    let mut all = lengths.map(|rows| zeros(*rows as usize)).collect::<Result<Vec<Vec<u32>>>>()?;
    let free_lists = free.iter().map(|ids| zeros(*ids as usize));
    let mut free_lists = free_lists.collect::<Result<Vec<Vec<[u32; 2]>>>>()?;
    let ids = free_lists.iter_mut().map(|ids| ids.as_flattened_mut());
    frames.words(all.iter_mut().map(Vec::as_mut_slice).chain(ids))?;

    let state = |(world, ids): (usize, Vec<[u32; 2]>)| {
        let mut own = all.iter_mut().skip(world).step_by(worlds).map(std::mem::take).map(Cow::from);
        State {
            tick: ticks[world],
            books: Books {
                rows: rows.iter().map(|rows| rows[world]).collect(),
                slots: slots[world],
                free: free[world],
            },
            tables: widths.iter().map(|width| own.by_ref().take(*width).collect()).collect(),
            free: ids.into(),
        }
    };
    Ok(free_lists.into_iter().enumerate().map(state).collect())
}

fn columns(widths: &[usize]) -> impl Iterator<Item = (usize, usize)> {
    widths.iter().enumerate().flat_map(|(table, width)| (0..*width).map(move |at| (table, at)))
}

/// The states of some worlds of one model, compressed in memory, as for a checkpoint.
#[derive(Clone, Debug)]
pub struct PackedStates {
    widths: Vec<usize>,
    worlds: usize,
    frames: Box<[u8]>,
}

impl PackedStates {
    /// Packs one state or more.
    pub fn new(states: &[State]) -> Result<Self> {
        let widths = Vec::from_iter(states[0].tables.iter().map(Vec::len));
        let words = |state: &State| {
            2 * state.free.len() + state.tables.iter().flatten().map(|own| own.len()).sum::<usize>()
        };
        let counts = (OWN_COUNTS + widths.len()) * states.len();
        // What is not written is never touched, and is given back.
        let mut frames = zeros(most_bytes(counts) + most_bytes(states.iter().map(words).sum()))?;
        frames.clear();
        write(&mut Writer::new(&mut frames), &widths, &Vec::from_iter(states))
            .expect("memory takes every write");
        // Shrunk in place, a small buffer would leave a hole that the next one cannot use.
        let frames =
            if frames.len() < MOST_COPIED_BYTES { frames[..].into() } else { frames.into() };
        Ok(Self { widths, worlds: states.len(), frames })
    }

    /// How many worlds it holds.
    pub fn worlds(&self) -> usize {
        self.worlds
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        self.frames.len() as u64
    }

    /// The states again.
    pub fn unpack(&self) -> Result<Vec<State<'static>>> {
        read(&mut Reader::new(&*self.frames, self.bytes(), u64::MAX), &self.widths, self.worlds)
    }
}
