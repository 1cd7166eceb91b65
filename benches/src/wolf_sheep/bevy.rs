//! The model in `bevy_ecs`, tuned for speed.
//!
//! Every animal is one entity for its whole life, and every birth and death is a spawn and a
//! despawn. Those take most of a tick and need `&mut World`, so no parallel query can share them
//! out. Each species therefore has its own [`World`], as bevy's sub-apps do, and the two run side
//! by side on the [`ComputeTaskPool`]. They meet once a tick, to trade head counts per cell.
//!
//! A seed gives the same run on any number of threads. More than two add nothing.

use std::hint::black_box;
use std::mem;

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::ScheduleSystem;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use fastrand::Rng;

use super::{Census, Settings};

const SHEEP_GAIN: u8 = 5;
const WOLF_GAIN: u8 = 13;
/// Spawns or despawns in a row: few enough for their records to stay in the nearest cache.
const BATCH: usize = 256;
/// Systems take this many animals through one short loop after another. A short loop either
/// vectorises or has many cache misses in flight at once, and one long loop does neither.
const CHUNK: usize = 1024;

/// Sets the number of threads that step a model, the calling thread included.
///
/// # Panics
/// If `threads` is 0, or if the process already has a pool of another size.
pub fn use_threads(threads: usize) {
    // The caller runs tasks while it waits for them, so it takes the place of one worker.
    let workers = threads.checked_sub(1).expect("at least one thread");
    let pool = ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(workers).build());
    assert_eq!(
        pool.thread_num(),
        workers,
        "the thread count is already set"
    );
}

/// A running model.
pub struct WolfSheep {
    sheep: Population,
    wolves: Population,
}

impl WolfSheep {
    /// Scatters the animals and the grass.
    ///
    /// # Panics
    /// If `size` is outside 1..=65,535 or `regrowth` is outside 1..=255.
    pub fn new(settings: Settings, seed: u64) -> Self {
        let size = u16::try_from(settings.size).expect("size is at most 65,535");
        let regrowth = u8::try_from(settings.regrowth).expect("regrowth is at most 255");
        assert!(size > 0 && regrowth > 0, "size and regrowth are at least 1");
        let grid = Grid { size };
        let mut rng = Rng::with_seed(seed);

        let species = Species::new(SHEEP_GAIN, settings.sheep_birth);
        let mut sheep = Population {
            world: populate(grid, species, settings.sheep, rng.fork()),
            before_hunt: in_order((wander, graze, regrow, count_flock, publish_crowd)),
            hunt: in_order((fall_prey, turn_over)),
        };
        let pasture = Pasture::new(grid, regrowth, &mut rng);
        sheep.world.insert_resource(pasture);

        let species = Species::new(WOLF_GAIN, settings.wolf_birth);
        let wolves = Population {
            world: populate(grid, species, settings.wolves, rng.fork()),
            before_hunt: in_order((wander, publish_crowd)),
            hunt: in_order((eat_sheep, turn_over)),
        };
        Self { sheep, wolves }
    }

    /// Runs one tick.
    ///
    /// # Panics
    /// If [`use_threads`] has not been called, or if over 255 of a species share a cell.
    pub fn step(&mut self) {
        self.side_by_side(|it| it.before_hunt.run(&mut it.world));
        mem::swap(
            &mut *self.sheep.world.resource_mut::<Opponents>(),
            &mut *self.wolves.world.resource_mut::<Opponents>(),
        );
        self.side_by_side(|it| {
            it.hunt.run(&mut it.world);
            // Bevy keeps a message for each despawn until this is called.
            it.world.clear_trackers();
        });
    }

    /// Counts the living animals and the grown cells.
    pub fn census(&self) -> Census {
        let countdowns = &self.sheep.world.resource::<Pasture>().countdowns;
        Census {
            sheep: self.sheep.count(),
            wolves: self.wolves.count(),
            grass: countdowns.iter().filter(|&&ticks| ticks == 0).count(),
        }
    }

    fn side_by_side(&mut self, run: impl Fn(&mut Population) + Sync) {
        let Self { sheep, wolves } = self;
        ComputeTaskPool::get().scope(|scope| {
            scope.spawn(async { run(sheep) });
            run(wolves);
        });
    }
}

/// One species: its entities, and its systems for each half of a tick.
struct Population {
    world: World,
    before_hunt: Schedule,
    hunt: Schedule,
}

impl Population {
    fn count(&self) -> usize {
        let animals = self.world.try_query::<&Animal>();
        animals.map_or(0, |mut animals| animals.iter(&self.world).len())
    }
}

fn in_order<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems(systems.chain());
    schedule
}

fn populate(grid: Grid, species: Species, count: u32, mut rng: Rng) -> World {
    let mut world = World::new();
    world.spawn_batch((0..count).map(|_| Animal {
        x: rng.u16(..grid.size),
        y: rng.u16(..grid.size),
        energy: rng.u8(1..=2 * species.gain).into(),
    }));
    world.insert_resource(grid);
    world.insert_resource(species);
    world.insert_resource(Dice(rng));
    world.insert_resource(Crowd(vec![0; grid.cells()]));
    world.insert_resource(Opponents(vec![0; grid.cells()]));
    world.init_resource::<Turnover>();
    world
}

/// The only component, because bevy pays for each one on every spawn and despawn.
#[derive(Component, Clone, Copy, Default)]
struct Animal {
    x: u16,
    y: u16,
    energy: f32,
}

impl Animal {
    fn starved(self) -> bool {
        self.energy < 0.0
    }
}

#[derive(Resource, Clone, Copy)]
struct Grid {
    size: u16,
}

impl Grid {
    fn cells(self) -> usize {
        usize::from(self.size).pow(2)
    }

    fn cell(self, animal: Animal) -> usize {
        usize::from(animal.y) * usize::from(self.size) + usize::from(animal.x)
    }

    /// Moves to the neighbour that the low three bits of `direction` pick.
    fn step(self, animal: &mut Animal, direction: u32) {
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

#[derive(Resource, Clone, Copy)]
struct Species {
    gain: u8,
    /// The birth probability times 2^31.
    birth_threshold: u32,
}

impl Species {
    fn new(gain: u8, birth: f64) -> Self {
        Self {
            gain,
            birth_threshold: (birth * 2f64.powi(31)) as u32,
        }
    }

    /// Settles the tick's energy for up to a chunk of animals, and lists their young.
    fn feed_and_breed(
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
        young.extend_where(animals, breeding.iter().copied());
    }
}

#[derive(Resource)]
struct Dice(Rng);

/// Shares out each cell's prizes among the living animals in it, at most one each.
///
/// An animal wins with probability `prizes / waiting`, of those still left. That makes every set
/// of winners equally likely whatever the order of turns (selection sampling).
struct Lottery<'a> {
    grid: Grid,
    waiting: &'a mut [u8],
    prizes: &'a mut [u8],
    rng: Rng,
}

impl<'a> Lottery<'a> {
    fn new(grid: Grid, crowd: &'a mut Crowd, prizes: &'a mut [u8], dice: &mut Dice) -> Self {
        // A prefetch: reading the table in order is far cheaper than missing on it at random.
        black_box(prizes.iter().step_by(64).max());
        Self {
            grid,
            waiting: &mut crowd.0,
            prizes,
            rng: dice.0.fork(),
        }
    }

    /// Gives up to a chunk of animals their turns, and says which of them won.
    fn draw(&mut self, animals: &[Animal]) -> [bool; CHUNK] {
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
#[derive(Resource)]
struct Crowd(Vec<u8>);

impl Crowd {
    /// Counts the living among `animals`.
    fn add(&mut self, grid: Grid, animals: &[Animal]) {
        let counts = self.0.as_mut_slice();
        for &animal in animals {
            let count = &mut counts[grid.cell(animal)];
            *count = count
                .checked_add((!animal.starved()).into())
                .expect("at most 255 of a species share a cell");
        }
    }
}

/// Per cell, the animals of the other species: the prizes in the hunt's lottery.
/// Before the hunt each species fills this with its own head counts, and then they trade.
#[derive(Resource)]
struct Opponents(Vec<u8>);

#[derive(Resource)]
struct Pasture {
    /// Per cell, the ticks until it is grown.
    countdowns: Vec<u8>,
    /// Per cell, 1 if there is grass to eat and otherwise 0.
    meals: Vec<u8>,
    /// Born this tick, and yet to face the wolves.
    lambs: Shortlist<Animal>,
    regrowth: u8,
}

impl Pasture {
    fn new(grid: Grid, regrowth: u8, rng: &mut Rng) -> Self {
        let countdown = |_| if rng.bool() { 0 } else { rng.u8(1..=regrowth) };
        let countdowns: Vec<u8> = (0..grid.cells()).map(countdown).collect();
        Self {
            meals: countdowns
                .iter()
                .map(|&ticks| (ticks == 0).into())
                .collect(),
            countdowns,
            lambs: Shortlist::default(),
            regrowth,
        }
    }
}

/// A reusable list that is filled without branches, since births and deaths are unpredictable.
struct Shortlist<T> {
    slots: Vec<T>,
    len: usize,
}

impl<T> Default for Shortlist<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            len: 0,
        }
    }
}

impl<T: Copy> Shortlist<T> {
    fn extend_where(&mut self, candidates: &[T], keep: impl Iterator<Item = bool>) {
        let needed = self.len + candidates.len();
        if self.slots.len() < needed {
            self.slots.resize(needed, candidates[0]);
        }
        let (slots, mut len) = (self.slots.as_mut_slice(), self.len);
        for (&candidate, keep) in candidates.iter().zip(keep) {
            slots[len] = candidate;
            len += usize::from(keep);
        }
        self.len = len;
    }

    fn as_slice(&self) -> &[T] {
        &self.slots[..self.len]
    }

    fn drain(&mut self) -> &mut [T] {
        &mut self.slots[..mem::take(&mut self.len)]
    }
}

/// The spawns and despawns that are due at the end of the tick.
#[derive(Resource, Default)]
struct Turnover {
    newborn: Shortlist<Animal>,
    /// In row order.
    dead: Shortlist<Entity>,
    /// Born and eaten within the tick.
    eaten_lambs: Shortlist<Animal>,
}

type Animals<'w, 's> = Query<'w, 's, (Entity, &'static mut Animal)>;

/// The animals as plain slices, without change detection, which no system here reads.
fn chunks<'a>(animals: &'a mut Animals) -> impl Iterator<Item = (&'a [Entity], &'a mut [Animal])> {
    let tables = animals.contiguous_iter_mut().expect("table storage");
    tables.flat_map(|(entities, column)| {
        let (column, _) = ContiguousMut::bypass_change_detection_split(column);
        entities.chunks(CHUNK).zip(column.chunks_mut(CHUNK))
    })
}

fn wander(mut animals: Animals, grid: Res<Grid>, mut dice: ResMut<Dice>, mut crowd: ResMut<Crowd>) {
    let grid = *grid;
    let mut directions = [0; CHUNK];
    crowd.0.fill(0);
    for (_, animals) in chunks(&mut animals) {
        dice.0.fill(&mut directions);
        for (animal, &direction) in animals.iter_mut().zip(&directions) {
            grid.step(animal, direction.into());
        }
        crowd.add(grid, animals);
    }
}

fn graze(
    mut sheep: Animals,
    grid: Res<Grid>,
    species: Res<Species>,
    mut dice: ResMut<Dice>,
    mut crowd: ResMut<Crowd>,
    mut pasture: ResMut<Pasture>,
) {
    let Pasture { meals, lambs, .. } = &mut *pasture;
    let mut lottery = Lottery::new(*grid, &mut crowd, meals, &mut dice);
    for (_, sheep) in chunks(&mut sheep) {
        let fed = lottery.draw(sheep);
        species.feed_and_breed(sheep, &fed, &mut dice.0, lambs);
    }
}

/// Wolves never touch the grass, so it need not wait for the hunt.
fn regrow(mut pasture: ResMut<Pasture>) {
    let pasture = &mut *pasture;
    let regrowth = pasture.regrowth;
    for (ticks, meal) in pasture.countdowns.iter_mut().zip(&mut pasture.meals) {
        let grazed = (*ticks == 0) & (*meal == 0);
        *ticks = if grazed { regrowth } else { *ticks }.saturating_sub(1);
        *meal = (*ticks == 0).into();
    }
}

/// Counts what the wolves can eat: the sheep that have not starved, and the lambs.
fn count_flock(
    mut sheep: Animals,
    grid: Res<Grid>,
    pasture: Res<Pasture>,
    mut crowd: ResMut<Crowd>,
) {
    crowd.0.fill(0);
    for (_, sheep) in chunks(&mut sheep) {
        crowd.add(*grid, sheep);
    }
    crowd.add(*grid, pasture.lambs.as_slice());
}

fn publish_crowd(crowd: Res<Crowd>, mut opponents: ResMut<Opponents>) {
    opponents.0.copy_from_slice(&crowd.0);
}

fn fall_prey(
    mut sheep: Animals,
    grid: Res<Grid>,
    mut dice: ResMut<Dice>,
    mut crowd: ResMut<Crowd>,
    mut wolves: ResMut<Opponents>,
    mut pasture: ResMut<Pasture>,
    mut turnover: ResMut<Turnover>,
) {
    let mut lottery = Lottery::new(*grid, &mut crowd, &mut wolves.0, &mut dice);
    for (entities, sheep) in chunks(&mut sheep) {
        let eaten = lottery.draw(sheep);
        let dies = sheep
            .iter()
            .zip(&eaten)
            .map(|(sheep, eaten)| eaten | sheep.starved());
        turnover.dead.extend_where(entities, dies);
    }
    for lambs in pasture.lambs.drain().chunks(CHUNK) {
        let eaten = lottery.draw(lambs);
        turnover
            .newborn
            .extend_where(lambs, eaten.iter().map(|eaten| !eaten));
        turnover
            .eaten_lambs
            .extend_where(lambs, eaten.iter().copied());
    }
}

fn eat_sheep(
    mut wolves: Animals,
    grid: Res<Grid>,
    species: Res<Species>,
    mut dice: ResMut<Dice>,
    mut crowd: ResMut<Crowd>,
    mut sheep: ResMut<Opponents>,
    mut turnover: ResMut<Turnover>,
) {
    let mut lottery = Lottery::new(*grid, &mut crowd, &mut sheep.0, &mut dice);
    for (entities, wolves) in chunks(&mut wolves) {
        let fed = lottery.draw(wolves);
        species.feed_and_breed(wolves, &fed, &mut dice.0, &mut turnover.newborn);
        turnover
            .dead
            .extend_where(entities, wolves.iter().map(|wolf| wolf.starved()));
    }
}

/// Spawns and despawns in alternating batches.
///
/// What costs is missing the cache on bevy's record of each entity. In this order a spawn reuses
/// a record that the last batch freed, and a despawn fills its row with an animal just spawned,
/// so only the record of the dead animal is cold.
fn turn_over(world: &mut World) {
    world.resource_scope(|world, mut turnover: Mut<Turnover>| {
        let turnover = &mut *turnover;
        let mut births = turnover.newborn.drain().chunks(BATCH);
        // Last row first, so that a hole is never filled by an animal that is about to go.
        for deaths in turnover.dead.drain().rchunks_mut(BATCH) {
            if let Some(batch) = births.next() {
                world.spawn_batch(batch.iter().copied());
            }
            despawn_batch(world, deaths);
        }
        for batch in births {
            world.spawn_batch(batch.iter().copied());
        }

        let mut entities = [Entity::PLACEHOLDER; BATCH];
        for lambs in turnover.eaten_lambs.drain().chunks(BATCH) {
            let spawned = world.spawn_batch(lambs.iter().copied());
            entities
                .iter_mut()
                .zip(spawned)
                .for_each(|(slot, lamb)| *slot = lamb);
            despawn_batch(world, &mut entities[..lambs.len()]);
        }
    });
}

fn despawn_batch(world: &mut World, entities: &mut [Entity]) {
    // A prefetch: these cache misses overlap, while those of successive despawns would not.
    for &entity in &*entities {
        black_box(world.entities().contains_spawned(entity));
    }
    for entity in entities.iter_mut().rev() {
        *entity = world.despawn_no_free(*entity).expect("listed once");
    }
    world.entity_allocator_mut().free_many(entities);
}
