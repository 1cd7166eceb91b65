//! Counts and ranks entities by cell.
//!
//! A grid that fits the cache, with one thread on it, is indexed in place. Otherwise the members
//! are first dealt into stripes of cells that do fit, and one thread has each stripe to itself.

mod deal;
mod stripe;

use std::mem::swap;
use std::sync::{Mutex, PoisonError};

use myriad_kernel::ir::ColumnRef;
use myriad_world::plan::Index;

use crate::column::Column;
use crate::generate::Binding;
use crate::team::Team;
use crate::world::World;
use deal::Deal;
use stripe::{Counts, Order, Stripe};

/// The most cells that are indexed in place.
const MOST_CELLS_IN_PLACE: usize = 1 << 21;

/// Where an index is built. Those that are built in turn share one, so that it stays in the cache.
#[derive(Default)]
pub struct Workspace {
    /// Where cells are counted and chained. Between indexes it is all zero.
    pub heads: Column,
    /// Where members are linked, dealt and sorted.
    pub members: Column,
}

impl Workspace {
    /// The words of `heads` and `members`. To deal takes heads for a stripe on each thread, and a
    /// copy of each member's cell, lot and rank.
    pub fn words(cells: u64, members: u64, can_deal: bool) -> [u64; 2] {
        let (heads, spare) = (cells.min(MOST_CELLS_IN_PLACE as u64), stripe::SPARE_WORDS as u64);
        if can_deal {
            [heads.max(cells / 4), members * (spare + 3)]
        } else {
            [heads, members * spare]
        }
    }
}

/// An index, with all that it writes taken out of the world.
struct Job<'a> {
    index: &'a Index,
    counts: Column,
    ranks: Column,
    small_counts: Column,
}

impl World {
    /// Builds the first of `indexes`, which are consecutive steps, and gives how many it built.
    /// With few threads, an index for each is faster than dealing, so it may build several.
    pub fn index<'a>(&mut self, indexes: impl Iterator<Item = &'a Index>, team: Team) -> usize {
        let mut jobs: Vec<Job> = Vec::new();
        for index in indexes {
            if !jobs.iter().all(|job| self.can_run_beside(job.index, index)) {
                break;
            }
            jobs.push(self.lend(index));
        }
        let (tables, rows) = (&self.storage.tables, &self.books.rows);
        let work =
            |job: &Job| rows[job.index.members.index()] + rows[job.index.count.table.index()] / 8;
        let team = team.sized_for(jobs.iter().map(|job| work(job) as usize).sum());
        let workspaces = &mut self.storage.workspaces;
        if team.is_shared() && team.threads <= jobs.len() {
            let alone = Team { threads: 1, ..team };
            team.each(jobs.iter_mut().zip(workspaces), |(job, own)| {
                job.run(tables, rows, own, alone)
            });
        } else {
            jobs.iter_mut().for_each(|job| job.run(tables, rows, &mut workspaces[0], team));
        }
        let built = jobs.len();
        jobs.iter_mut().for_each(|job| self.exchange(job));
        built
    }

    /// If an index counts in `column`, puts all the counts there, for steps that read it plainly.
    pub fn widen_counts(&mut self, column: ColumnRef) {
        let Some(small) = self.storage.small_counts.get(&column) else { return };
        let small: &[u8] = bytemuck::cast_slice(small);
        let large = &mut self.storage.tables[column.table.index()][column.column.index()];
        for (large, small) in large.iter_mut().zip(small).filter(|(_, small)| **small < u8::MAX) {
            *large = (*small).into();
        }
    }

    fn can_run_beside(&self, a: &Index, b: &Index) -> bool {
        let is_small = |index: &Index| {
            self.books.rows[index.count.table.index()] as usize <= MOST_CELLS_IN_PLACE
        };
        a.members != b.members && a.count != b.count && is_small(a) && is_small(b)
    }

    fn lend<'a>(&mut self, index: &'a Index) -> Job<'a> {
        let (counts, ranks, small_counts) = Default::default();
        let mut job = Job { index, counts, ranks, small_counts };
        self.exchange(&mut job);
        job
    }

    /// Swaps what the job writes between it and the world.
    fn exchange(&mut self, job: &mut Job) {
        let Index { members, count, ranking, .. } = *job.index;
        swap(&mut job.small_counts, self.storage.bound(Binding::SmallCounts(count)));
        swap(&mut job.counts, self.storage.bound(Binding::Column(count)));
        if let Some(ranking) = ranking {
            swap(&mut job.ranks, &mut self.storage.tables[members.index()][ranking.rank.index()]);
        }
    }
}

impl Job<'_> {
    fn run(&mut self, tables: &[Vec<Column>], rows: &[u32], workspace: &mut Workspace, team: Team) {
        let (index, Workspace { heads, members }) = (self.index, workspace);
        let [rows, cells] =
            [index.members, index.count.table].map(|table| rows[table.index()] as usize);
        let table = &tables[index.members.index()];
        let (order_spare, spare) = members.split_at_mut(stripe::SPARE_WORDS * rows);
        let whole = Stripe {
            cells: &table[index.cell.index()][..rows],
            counts: Counts {
                small: &mut bytemuck::cast_slice_mut(&mut self.small_counts)[..cells],
                large: &mut self.counts[..cells],
            },
            order: index.ranking.map(|ranking| Order {
                lots: &table[ranking.lot.index()][..rows],
                ranks: &mut self.ranks[..rows],
                spare: order_spare,
            }),
        };
        if team.is_shared() || cells > MOST_CELLS_IN_PLACE {
            index_by_stripes(whole, heads, spare, team);
        } else {
            whole.index(heads);
        }
    }
}

fn index_by_stripes(whole: Stripe, heads: &mut [u32], spare: &mut [u32], team: Team) {
    let Stripe { cells, counts, mut order } = whole;
    let rows = cells.len();
    let (dealt_cells, spare) = spare.split_at_mut(rows);
    let (dealt_lots, dealt_ranks) = spare.split_at_mut(rows);
    let (places, lots, dealt_ranks) = match &mut order {
        // A member's rank is its place until the stripes are done.
        Some(order) => (&mut *order.ranks, Some(order.lots), &mut dealt_ranks[..rows]),
        None => (&mut dealt_ranks[..rows], None, Default::default()),
    };
    let deal = Deal::new(cells, counts.small.len(), places, team);
    let (stripe_cells, sizes) = (deal.stripe_cells(), deal.sizes());
    deal.carry_out(places, dealt_cells, lots.map(|lots| (lots, &mut *dealt_lots)));

    let mut left = (&dealt_cells[..], &dealt_lots[..], &mut dealt_ranks[..]);
    let mut spare = order.as_mut().map(|order| &mut *order.spare);
    let counts = counts.small.chunks_mut(stripe_cells).zip(counts.large.chunks_mut(stripe_cells));
    let stripes = counts.zip(sizes).map(|((small, large), size)| {
        const FITS: &str = "every member has a place";
        let order = spare.as_mut().map(|spare| Order {
            lots: left.1.split_off(..size).expect(FITS),
            ranks: left.2.split_off_mut(..size).expect(FITS),
            spare: spare.split_off_mut(..stripe::SPARE_WORDS * size).expect(FITS),
        });
        Stripe {
            cells: left.0.split_off(..size).expect(FITS),
            counts: Counts { small, large },
            order,
        }
    });
    // A thread keeps to one piece of the heads, which stays in its cache.
    let piece_cells = stripe_cells.min(heads.len());
    let pieces: Vec<_> = heads.chunks_exact_mut(piece_cells).map(Mutex::new).collect();
    team.each(stripes, |stripe| {
        let piece = &pieces[rayon::current_thread_index().unwrap_or(0) % pieces.len()];
        stripe.index(&mut piece.lock().unwrap_or_else(PoisonError::into_inner));
    });

    // What is left are the members that are in no cell.
    left.2.fill(0);
    if let Some(order) = order {
        deal.take_back(dealt_ranks, order.ranks);
    }
}
