//! What happens to one animal or cell, in loops over chunks of them.

use std::hint::black_box;

use fastrand::Rng;

use crate::ecs::components;
use crate::shortlist::Shortlist;

/// Systems take this many animals through one short loop after another. A short loop either
/// vectorises or has many cache misses in flight at once, and one long loop does neither.
pub const CHUNK: usize = 1024;

components! {
    /// A sheep or a wolf.
    pub struct Animal {
        pub(super) x: u16,
        pub(super) y: u16,
        pub(super) energy: f32,
    }
}

impl Animal {
    pub(super) fn starved(self) -> bool {
        self.energy < 0.0
    }
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub size: u16,
}

impl Grid {
    pub fn cells(self) -> usize {
        usize::from(self.size).pow(2)
    }

    pub fn cell(self, animal: Animal) -> usize {
        usize::from(animal.y) * usize::from(self.size) + usize::from(animal.x)
    }

    /// Moves to the neighbour that the low three bits of `direction` pick.
    pub fn step(self, animal: &mut Animal, direction: u32) {
        // Each offset plus one, a hex digit per direction. Unlike a table, this vectorises.
        const COLUMNS: u32 = 0x2102_0210;
        const ROWS: u32 = 0x2221_1000;
        let shift = |from: u16, offsets: u32| {
            let to = u32::from(from) + (offsets >> (4 * (direction & 7)) & 3);
            (to.clamp(1, self.size.into()) - 1) as u16
        };
        animal.x = shift(animal.x, COLUMNS);
        animal.y = shift(animal.y, ROWS);
    }
}

#[derive(Clone, Copy)]
pub struct Species {
    pub gain: u8,
    /// The birth probability times 2^31.
    birth_threshold: u32,
}

impl Species {
    pub fn new(gain: u8, birth: f64) -> Self {
        Self { gain, birth_threshold: (birth * 2f64.powi(31)) as u32 }
    }

    /// Settles the tick's energy for up to a chunk of animals, and lists their young.
    pub fn feed_and_breed(
        self,
        animals: &mut [Animal],
        fed: &[bool; CHUNK],
        rng: &mut Rng,
        young: &mut Shortlist<Animal>,
    ) {
        let mut draws = [[0; 4]; CHUNK];
        rng.fill(draws[..animals.len()].as_flattened_mut());
        let mut breeding = [false; CHUNK];
        let luck = fed.iter().zip(&draws);
        for ((animal, breeds), (&fed, &draw)) in animals.iter_mut().zip(&mut breeding).zip(luck) {
            let energy = animal.energy - 1.0 + if fed { self.gain.into() } else { 0.0 };
            *breeds = (energy >= 0.0) & (u32::from_le_bytes(draw) >> 1 < self.birth_threshold);
            animal.energy = if *breeds { energy / 2.0 } else { energy };
        }
        young.extend_where(animals.iter().copied(), breeding.iter().copied());
    }
}

/// Shares out each cell's prizes among the living animals in it, at most one each.
///
/// An animal wins with probability `prizes / waiting`, of those still left. That makes every set
/// of winners equally likely whatever the order of turns (selection sampling).
pub struct Lottery<'a> {
    grid: Grid,
    waiting: &'a mut [u8],
    prizes: &'a mut [u8],
    rng: Rng,
}

impl<'a> Lottery<'a> {
    pub fn new(grid: Grid, crowd: &'a mut Crowd, prizes: &'a mut [u8], rng: &mut Rng) -> Self {
        // A prefetch: reading the table in order is far cheaper than missing on it at random.
        black_box(prizes.iter().step_by(64).max());
        Self { grid, waiting: &mut crowd.0, prizes, rng: rng.fork() }
    }

    /// Gives up to a chunk of animals their turns, and says which of them won.
    pub fn draw(&mut self, animals: &[Animal]) -> [bool; CHUNK] {
        let mut cells = [0; CHUNK];
        for (cell, &animal) in cells.iter_mut().zip(animals) {
            *cell = self.grid.cell(animal) as u32;
        }

        // Most animals stand where there is nothing to win.
        let (mut entrants, mut count) = ([0; CHUNK], 0);
        for (row, &cell) in cells[..animals.len()].iter().enumerate() {
            entrants[count % CHUNK] = row as u16;
            count += usize::from(self.prizes[cell as usize] > 0);
        }

        let mut won = [false; CHUNK];
        for row in entrants[..count].iter().map(|&row| usize::from(row)) {
            if animals[row].starved() {
                continue;
            }
            let cell = cells[row] as usize;
            let ticket = (u64::from(self.rng.u32(..)) * u64::from(self.waiting[cell])) >> 32;
            won[row] = ticket < u64::from(self.prizes[cell]);
            self.waiting[cell] -= 1;
            self.prizes[cell] -= u8::from(won[row]);
        }
        won
    }
}

/// Per cell, the animals of this species. A lottery uses the counts up.
pub struct Crowd(pub Vec<u8>);

impl Crowd {
    /// Counts the living among `animals`.
    pub fn add(&mut self, grid: Grid, animals: &[Animal]) {
        let counts = self.0.as_mut_slice();
        for &animal in animals {
            let count = &mut counts[grid.cell(animal)];
            *count = count
                .checked_add((!animal.starved()).into())
                .expect("at most 255 of a species share a cell");
        }
    }
}

pub struct Pasture {
    /// Per cell, the ticks until it is grown.
    pub countdowns: Vec<u8>,
    /// Per cell, 1 if there is grass to eat and otherwise 0.
    pub meals: Vec<u8>,
    /// Born this tick, and yet to face the wolves.
    pub lambs: Shortlist<Animal>,
    regrowth: u8,
}

impl Pasture {
    pub fn new(grid: Grid, regrowth: u8, rng: &mut Rng) -> Self {
        let countdown = |_| if rng.bool() { 0 } else { rng.u8(1..=regrowth) };
        let countdowns: Vec<u8> = (0..grid.cells()).map(countdown).collect();
        Self {
            meals: countdowns.iter().map(|&ticks| (ticks == 0).into()).collect(),
            countdowns,
            lambs: Shortlist::default(),
            regrowth,
        }
    }

    /// Restarts the countdowns of the cells just grazed, and counts all down.
    pub fn regrow(&mut self) {
        let regrowth = self.regrowth;
        for (ticks, meal) in self.countdowns.iter_mut().zip(&mut self.meals) {
            let grazed = (*ticks == 0) & (*meal == 0);
            *ticks = if grazed { regrowth } else { *ticks }.saturating_sub(1);
            *meal = (*ticks == 0).into();
        }
    }
}
