//! Wolves, sheep and grass on a bounded grid, after JuliaDynamics/ABMFrameworksComparison.
//!
//! Each tick:
//!
//! 1. Each sheep steps in one of 8 directions and loses 1 energy. On a grown cell one sheep,
//!    chosen fairly, grazes. A sheep below 0 dies. Otherwise it may halve its energy and leave a
//!    copy in its cell.
//! 2. Wolves do the same, but each eats one sheep in its cell (this tick's lambs included) while
//!    any is left. Who eats and who is eaten are fair draws.
//! 3. Grazed cells count down towards being grown.

mod population;
mod rules;
mod world;

use myriad::{Model, Result, Runtime, Simulation};
use rayon::prelude::*;

pub use self::rules::Animal;
pub use self::world::WolfSheep;
use crate::ecs::Herd;
use crate::workload::{Running, SEED, Subject, start_peer};

const DEFAULT_SIZE: u32 = 100;
/// In Myriad's model: a cell and an energy.
const ANIMAL_BYTES: u64 = 12;
const CELL_BYTES: u64 = 4;

/// Its size is the number of cells.
pub(crate) const ONE_WORLD: Subject = Subject {
    myriad: |runtime, cells| myriad(runtime, Settings::at_size(cells.isqrt()), 1),
    peer: |peer, cells| {
        let settings = Settings::at_size(cells.isqrt());
        start_peer!(peer, Own<_> => WolfSheep::<Own<_>>::new(settings, SEED))
    },
    component_bytes: |cells, animals| CELL_BYTES * u64::from(cells) + ANIMAL_BYTES * animals,
};

/// Its size is the number of worlds.
pub(crate) const MANY_WORLDS: Subject = Subject {
    myriad: |runtime, worlds| myriad(runtime, Settings::at_size(DEFAULT_SIZE), worlds),
    peer: |peer, worlds| {
        let settings = Settings::at_size(DEFAULT_SIZE);
        start_peer!(peer, Own<_> => Worlds::<Own<_>>::new(settings, worlds))
    },
    component_bytes: |worlds, animals| {
        CELL_BYTES * u64::from(worlds) * u64::from(DEFAULT_SIZE.pow(2)) + ANIMAL_BYTES * animals
    },
};

/// Starts worlds with consecutive seeds in Myriad.
pub fn myriad(runtime: &Runtime, settings: Settings, worlds: u32) -> Result<Simulation> {
    let model = Model::load("wolf-sheep")?;
    let mut parameters = model.parameters();
    parameters.set("size", settings.size)?;
    parameters.set("sheep", settings.sheep)?;
    parameters.set("wolves", settings.wolves)?;
    parameters.set("regrowth", settings.regrowth)?;
    parameters.set("sheep_birth", settings.sheep_birth)?;
    parameters.set("wolf_birth", settings.wolf_birth)?;
    let start = |seed| myriad::Start { seed, parameters: parameters.clone() };
    runtime.start(&model, (SEED..SEED + u64::from(worlds)).map(start))
}

/// Many worlds in a peer. A thread takes one and runs all its ticks while it is in the cache.
pub struct Worlds<H>(pub Vec<WolfSheep<H>>);

impl<H: Herd<Animal>> Worlds<H> {
    /// Starts worlds with consecutive seeds.
    pub fn new(settings: Settings, worlds: u32) -> Self {
        Self((SEED..SEED + u64::from(worlds)).map(|seed| WolfSheep::new(settings, seed)).collect())
    }
}

impl<H: Herd<Animal>> Running for Worlds<H> {
    fn step(&mut self, ticks: u32) {
        self.0.par_iter_mut().for_each(|world| world.step_alone(ticks));
    }
}

/// The model's parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The edge of the grid, in cells.
    pub size: u32,
    /// The number of sheep at the start.
    pub sheep: u32,
    /// The number of wolves at the start.
    pub wolves: u32,
    /// The ticks that a grazed cell takes to grow back.
    pub regrowth: u32,
    /// The probability that a sheep gives birth in a tick.
    pub sheep_birth: f64,
    /// The probability that a wolf gives birth in a tick.
    pub wolf_birth: f64,
}

impl Settings {
    /// The default densities and rates on a grid of any size. The model's defaults are size 100.
    pub fn at_size(size: u32) -> Self {
        let cells = size * size;
        Self {
            size,
            sheep: cells / 10,
            wolves: cells / 20,
            regrowth: 10,
            sheep_birth: 0.4,
            wolf_birth: 0.2,
        }
    }
}

/// The model's metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Census {
    /// Living sheep.
    pub sheep: usize,
    /// Living wolves.
    pub wolves: usize,
    /// Grown cells.
    pub grass: usize,
}
