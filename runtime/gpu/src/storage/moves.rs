//! Works out what growth must copy, in a number of transfers that does not depend on the worlds.

use std::collections::BTreeMap;
use std::ops::Range;

use super::pools::Chunks;
use super::{Array, Layout, MARKS_PER_WORD, PoolId};

/// Rows that move as one: the old position of the first, its new one, and how many they are.
pub type Run = [u32; 3];

/// The words of a column that lie in one slab.
#[derive(Clone)]
pub struct Part {
    pub slab: usize,
    pub words: Range<u64>,
    /// Where the first of them lies in the slab.
    pub offset: u64,
}

/// Copies those words of `source` that belong in `destination`.
pub struct Transfer {
    pub source: Part,
    pub destination: Part,
    /// Which of [`Moves::runs`] they follow.
    pub runs: usize,
    /// From rows to words.
    pub shift: u32,
}

/// All that must be copied for a new layout to hold what the old does, even in the middle of a tick.
pub struct Moves {
    /// Those of each pool, and then the one run of an array that moves as a whole.
    pub runs: Vec<Vec<Run>>,
    /// Those that fill each new slab.
    pub transfers: Vec<Vec<Transfer>>,
    /// For each new slab that needs no filling, the old one that serves as it is.
    pub kept: BTreeMap<usize, usize>,
}

/// Part of an array, with a word for each row of a pool or for each few.
struct Column {
    array: Array,
    /// Where it starts in the old array and in the new.
    starts: [u64; 2],
    words: u64,
    runs: usize,
    shift: u32,
}

impl Moves {
    pub fn between(old: &Layout, new: &Layout) -> Self {
        let pools = old.pools.iter().zip(&new.pools).map(|(old, new)| runs(old, new));
        let runs: Vec<_> = pools.chain([vec![[0, 0, u32::MAX]]]).collect();
        let mut transfers: Vec<_> = new.slabs.iter().map(|_| Vec::new()).collect();
        let (kept, mut columns) = (new.kept_slabs(old), columns(old, new));
        columns.retain(|column| !kept.contains_key(&new.home(column.array).slab));
        for Column { array, starts, words, runs: list, shift } in columns {
            let moved = |word| new_row(&runs[list], word << shift) >> shift;
            for source in parts(old, array, starts[0], 0..words) {
                let words = moved(source.words.start)..moved(source.words.end);
                for destination in parts(new, array, starts[1], words) {
                    let (slab, source) = (destination.slab, source.clone());
                    transfers[slab].push(Transfer { source, destination, runs: list, shift });
                }
            }
        }
        Self { runs, transfers, kept }
    }
}

fn columns(old: &Layout, new: &Layout) -> Vec<Column> {
    let of_pool = |array, pool: PoolId, starts, shift: u32| {
        let words = (old.pool(pool).capacity() >> shift).into();
        Column { array, starts, words, runs: pool.index(), shift }
    };
    let mut columns = Vec::new();
    for (plane, (table, start)) in &old.planes {
        let starts = [*start, new.planes[plane].1];
        columns.push(of_pool(Array::Marks, (*table).into(), starts, MARKS_PER_WORD.ilog2()));
    }
    for (&array, home) in &old.homes {
        if matches!(array, Array::Books | Array::Constants) {
            let (words, runs) = (home.words, old.pools.len());
            columns.push(Column { array, starts: [0, 0], words, runs, shift: 0 });
        }
        let Some((pool, layers)) = array.rows_of(&old.plan) else { continue };
        for layer in 0..u64::from(layers) {
            let starts = [old, new].map(|layout| layer * u64::from(layout.pool(pool).capacity()));
            columns.push(of_pool(array, pool, starts, 0));
        }
    }
    columns
}

/// Cuts some words of a column at the ends of slabs.
fn parts(layout: &Layout, array: Array, start: u64, mut words: Range<u64>) -> Vec<Part> {
    let mut parts = Vec::new();
    while !words.is_empty() {
        let home = layout.locate(array, start + words.start);
        let end = words.end.min(words.start + home.words);
        parts.push(Part { slab: home.slab, words: words.start..end, offset: home.offset });
        words.start = end;
    }
    parts
}

/// Where a row goes. For one that does not move, it is just past where the last before it went,
/// or where the first goes.
fn new_row(runs: &[Run], row: u64) -> u64 {
    let earlier = &runs[..runs.partition_point(|run| u64::from(run[0]) <= row)];
    earlier.last().or(runs.first()).map_or(0, |run| {
        let [old, new, rows] = run.map(u64::from);
        new + row.saturating_sub(old).min(rows)
    })
}

fn runs(old: &Chunks, new: &Chunks) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (old, new) in old.spans().zip(new.spans()) {
        let (from, to, rows) = (old.start, new.start, old.len().min(new.len()) as u32);
        match runs.last_mut() {
            _ if rows == 0 => {}
            Some(run) if run[0] + run[2] == from && run[1] + run[2] == to => run[2] += rows,
            _ => runs.push([from, to, rows]),
        }
    }
    runs
}
