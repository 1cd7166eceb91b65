//! Counts and ranks entities by cell.
//!
//! A grid that fits the cache, with one thread on it, is indexed in place. Otherwise the members
//! are first dealt into stripes of cells that do fit, and one thread has each stripe to itself.

mod deal;
mod stripe;

use std::mem::swap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use myriad_kernel::ir::ColumnRef;
use myriad_world::plan::{Index, Step};

use crate::column::Column;
use crate::generate::Binding;
use crate::program::Program;
use crate::team::Team;
use crate::world::World;
use deal::Deal;
pub use stripe::Counts;
use stripe::{Order, Stripe};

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

/// All that an index writes, taken out of the world.
#[derive(Default)]
pub struct Written {
    pub counts: CountColumns,
    pub ranks: Column,
}

#[derive(Default)]
pub struct CountColumns {
    small: Column,
    large: Column,
}

impl CountColumns {
    /// The counts of the first so many cells.
    pub fn first(&mut self, cells: usize) -> Counts<'_> {
        let small = &mut bytemuck::cast_slice_mut(&mut self.small)[..cells];
        Counts { small, large: &mut self.large[..cells] }
    }
}

/// Members to count, and perhaps to rank.
pub struct Task<'a> {
    pub cells: &'a [u32],
    pub counts: Counts<'a>,
    /// Their lots, and where their ranks go.
    pub order: Option<(&'a [u32], &'a mut [u32])>,
}

impl World {
    /// Runs the first of `steps`, which is an index, and gives how many it ran.
    /// With few threads, an index for each is faster than dealing, so it may run several.
    pub fn index_steps(
        &mut self,
        program: &Program,
        steps: Range<usize>,
        workspaces: &mut [Workspace],
        team: Team,
    ) -> usize {
        // One thread gains nothing from a group, and would time its steps as one.
        let most = if team.is_shared() { steps.len() } else { 1 };
        let mut indexes: Vec<&Index> = Vec::new();
        for (position, step) in program.plan.steps().enumerate().skip(steps.start).take(most) {
            let Step::Index(index) = step else { break };
            let fits = indexes.iter().all(|earlier| can_run_beside(earlier, index));
            if !fits || program.join(position).is_some() {
                break;
            }
            indexes.push(index);
        }
        self.build_indexes(&indexes, workspaces, team);
        indexes.len()
    }

    fn build_indexes(&mut self, indexes: &[&Index], workspaces: &mut [Workspace], team: Team) {
        let mut written: Vec<Written> = indexes.iter().map(|index| self.lend(index)).collect();
        let tasks = indexes.iter().zip(&mut written).map(|(index, Written { counts, ranks })| {
            let [rows, cells] = [index.members, index.count.table]
                .map(|table| self.books.rows[table.index()] as usize);
            let table = &self.storage.tables[index.members.index()];
            let lots = index.ranking.map(|ranking| &table[ranking.lot.index()][..rows]);
            Task {
                cells: &table[index.cell.index()][..rows],
                counts: counts.first(cells),
                order: lots.map(|lots| (lots, &mut ranks[..rows])),
            }
        });
        Task::run_all(tasks.collect(), workspaces, team);
        indexes.iter().zip(&mut written).for_each(|(index, written)| self.exchange(index, written));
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

    pub fn lend(&mut self, index: &Index) -> Written {
        let mut written = Written::default();
        self.exchange(index, &mut written);
        written
    }

    /// Swaps what an index writes between `written` and the world.
    pub fn exchange(&mut self, index: &Index, written: &mut Written) {
        let Index { members, count, ranking, .. } = *index;
        swap(&mut written.counts.small, self.storage.bound(Binding::SmallCounts(count)));
        swap(&mut written.counts.large, self.storage.bound(Binding::Column(count)));
        if let Some(ranking) = ranking {
            swap(
                &mut written.ranks,
                &mut self.storage.tables[members.index()][ranking.rank.index()],
            );
        }
    }
}

fn can_run_beside(a: &Index, b: &Index) -> bool {
    a.members != b.members && a.count != b.count
}

impl Task<'_> {
    /// Gives each task a thread if there are few, and otherwise shares out one after another.
    pub fn run_all(tasks: Vec<Self>, workspaces: &mut [Workspace], team: Team) {
        let work = |task: &Self| task.cells.len() + task.counts.small.len() / 8;
        let team = team.sized_for(tasks.iter().map(work).sum());
        let are_small = tasks.iter().all(|task| task.counts.small.len() <= MOST_CELLS_IN_PLACE);
        if team.is_shared() && are_small && (team.threads..=workspaces.len()).contains(&tasks.len())
        {
            let alone = Team { threads: 1, ..team };
            team.each(tasks.into_iter().zip(workspaces), |(task, own)| task.run(own, alone));
        } else {
            tasks.into_iter().for_each(|task| task.run(&mut workspaces[0], team));
        }
    }

    fn run(self, Workspace { heads, members }: &mut Workspace, team: Team) {
        let cells = self.counts.small.len();
        let (order_spare, spare) = members.split_at_mut(stripe::SPARE_WORDS * self.cells.len());
        let order = self.order.map(|(lots, ranks)| Order { lots, ranks, spare: order_spare });
        let whole = Stripe { cells: self.cells, counts: self.counts, order };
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
