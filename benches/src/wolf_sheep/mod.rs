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

pub mod bevy;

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
