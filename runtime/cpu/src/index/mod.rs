//! Counts and ranks entities by cell.
//!
//! A grid that fits the cache, with one thread on it, is indexed in place. Otherwise the members
//! are first dealt into stripes of cells that do fit, and one thread has each stripe to itself.

mod stripe;

use std::mem::take;

use myriad_world::plan::Index;

use crate::prelude::hint::prefetch;
use crate::team::{SharedWord, Team};
use crate::world::World;
use stripe::{Order, Stripe};

/// The spare words that an index needs for each member.
pub const MEMBER_WORDS: usize = 5;
/// The most cells that are indexed in place.
const MOST_CELLS_IN_PLACE: usize = 1 << 21;
const LEAST_STRIPE_CELLS: usize = 1 << 16;
/// Dealing to more stripes than this at once misses the cache at each.
const MOST_STRIPES: usize = 128;
/// The CPU cannot follow so many streams of places on its own.
const PLACES_AHEAD: usize = 32;

impl World {
    pub fn index(&mut self, index: &Index, team: Team) {
        let (members, grid) = (index.members.index(), index.count.table.index());
        let [rows, cells] = [members, grid].map(|table| self.books.rows[table] as usize);
        let team = team.sized_for(rows + cells / 8);
        let tables = &mut self.storage.tables;
        let mut counts = take(&mut tables[grid][index.count.column.index()]);
        let mut ranked = index.ranking.map(|at| (at, take(&mut tables[members][at.rank.index()])));

        let (table, spare) = (&tables[members], &mut self.storage.members[..]);
        let (order_spare, spare) = spare.split_at_mut(stripe::SPARE_WORDS * rows);
        let order = ranked.as_mut().map(|(at, ranks)| Order {
            lots: &table[at.lot.index()][..rows],
            ranks: &mut ranks[..rows],
            spare: order_spare,
        });
        let whole = Stripe {
            cells: &table[index.cell.index()][..rows],
            counts: &mut counts[..cells],
            order,
        };
        if team.is_shared() || cells > MOST_CELLS_IN_PLACE {
            index_by_stripes(whole, spare, team);
        } else {
            whole.index();
        }

        tables[grid][index.count.column.index()] = counts;
        if let Some((at, ranks)) = ranked {
            tables[members][at.rank.index()] = ranks;
        }
    }
}

fn index_by_stripes(whole: Stripe, spare: &mut [u32], team: Team) {
    let Stripe { cells, counts, mut order } = whole;
    let rows = cells.len();
    let (dealt_cells, spare) = spare.split_at_mut(rows);
    let (dealt_lots, dealt_ranks) = spare.split_at_mut(rows);
    let mut deal = Deal::new(cells, counts.len(), team);
    let (sizes, stripe_cells) = (deal.arrange(), 1 << deal.shift);
    deal.carry_out(dealt_cells, order.as_mut().map(|order| (order, &mut *dealt_lots)));

    let mut left = (&dealt_cells[..], &dealt_lots[..], &mut dealt_ranks[..]);
    let mut spare = order.as_mut().map(|order| &mut *order.spare);
    let stripes = counts.chunks_mut(stripe_cells).zip(&sizes).map(|(counts, size)| {
        const FITS: &str = "every member has a place";
        let order = spare.as_mut().map(|spare| Order {
            lots: left.1.split_off(..*size).expect(FITS),
            ranks: left.2.split_off_mut(..*size).expect(FITS),
            spare: spare.split_off_mut(..stripe::SPARE_WORDS * size).expect(FITS),
        });
        Stripe { cells: left.0.split_off(..*size).expect(FITS), counts, order }
    });
    team.each(stripes, Stripe::index);

    let Some(order) = order else { return };
    let outside = sizes.last().copied().unwrap_or(0);
    dealt_ranks[rows - outside..rows].fill(0);
    team.each(order.ranks.chunks_mut(deal.block_rows), |places| {
        let dealt_ranks = &*dealt_ranks;
        for place in places {
            prefetch(dealt_ranks.as_ptr(), *place as usize + PLACES_AHEAD);
            *place = dealt_ranks[*place as usize];
        }
    });
}

/// Where the members go. Each thread deals a block of rows, and has its own part of each stripe.
struct Deal<'a> {
    cells: &'a [u32],
    team: Team,
    block_rows: usize,
    /// A stripe has 2^shift cells.
    shift: u32,
    /// The stripe of the members that are in no cell, which comes last.
    outside: usize,
    /// For each block, the next place in each stripe.
    places: Vec<[u32; 2 * MOST_STRIPES]>,
}

impl<'a> Deal<'a> {
    fn new(cells: &'a [u32], grid_cells: usize, team: Team) -> Self {
        let least = team.chunk_rows.unwrap_or(LEAST_STRIPE_CELLS).min(LEAST_STRIPE_CELLS);
        let shift = grid_cells.div_ceil(MOST_STRIPES).max(least).next_power_of_two().ilog2();
        Self {
            cells,
            team,
            block_rows: cells.len().div_ceil(team.threads).max(1),
            shift,
            outside: grid_cells.div_ceil(1 << shift),
            places: vec![[0; _]; team.threads],
        }
    }

    fn stripe_of(&self) -> impl Fn(u32) -> usize + Copy + use<> {
        let (shift, outside) = (self.shift, self.outside as u32);
        move |cell| usize::from(outside.min(cell >> shift) as u8)
    }

    /// Finds the first place of each block in each stripe, and gives the stripes' sizes.
    fn arrange(&mut self) -> Vec<usize> {
        let stripe_of = self.stripe_of();
        let blocks = self.cells.chunks(self.block_rows).zip(&mut self.places);
        self.team.each(blocks, |(cells, sizes)| {
            cells.iter().for_each(|cell| sizes[stripe_of(*cell)] += 1);
        });
        let mut end = 0;
        let size = |stripe: usize| {
            let start = end;
            for places in &mut self.places {
                end += std::mem::replace(&mut places[stripe], end);
            }
            (end - start) as usize
        };
        (0..=self.outside).map(size).collect()
    }

    /// Copies each member's cell within its stripe, and its lot. Its rank is left as its place.
    fn carry_out(&mut self, dealt_cells: &mut [u32], order: Option<(&mut Order, &mut [u32])>) {
        let (stripe_of, within) = (self.stripe_of(), (1 << self.shift) - 1);
        let dealt_cells = SharedWord::slice(dealt_cells);
        let deal = move |places: &mut [u32; _], cell: u32| {
            let place = places[stripe_of(cell)];
            places[stripe_of(cell)] = place + 1;
            prefetch(dealt_cells.as_ptr().cast(), place as usize + PLACES_AHEAD);
            dealt_cells[place as usize].set(cell & within);
            place
        };
        let blocks = self.cells.chunks(self.block_rows).zip(&mut self.places);
        let Some((order, dealt_lots)) = order else {
            return self.team.each(blocks, move |(cells, places)| {
                cells.iter().for_each(|cell| _ = deal(places, *cell));
            });
        };
        let dealt_lots = SharedWord::slice(dealt_lots);
        let orders =
            order.lots.chunks(self.block_rows).zip(order.ranks.chunks_mut(self.block_rows));
        self.team.each(blocks.zip(orders), move |((cells, places), (lots, ranks))| {
            let (deal, dealt_lots) = (deal, dealt_lots);
            for ((cell, lot), rank) in cells.iter().zip(lots).zip(ranks) {
                let place = deal(places, *cell);
                prefetch(dealt_lots.as_ptr().cast(), place as usize + PLACES_AHEAD);
                dealt_lots[place as usize].set(*lot);
                *rank = place;
            }
        });
    }
}
