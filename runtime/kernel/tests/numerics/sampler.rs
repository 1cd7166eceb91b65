//! Seeded test inputs.

use myriad_kernel::ir::{SMALLEST_STRICT_FLOAT, flush};

/// The least that a sum of flushed floats can be, and so the least that any operation sees: 2^-118.
pub const SMALLEST_SUM: f32 = f32::from_bits(9 << 23);

/// The floats at which arithmetic changes its behaviour, with both signs.
pub fn edge_floats() -> Vec<f32> {
    let ordinary = [1e-10, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 7.0, 100.0, 8388609.0, 16777216.0];
    let extreme = [SMALLEST_STRICT_FLOAT, 1f32.next_down(), 1f32.next_up(), 2e9, 5e9, 1e20];
    let sizes =
        ordinary.into_iter().chain(extreme).chain([SMALLEST_SUM, 1e-32, f32::MAX, f32::INFINITY]);
    sizes.flat_map(|size| [size, -size]).chain([0.0, f32::NAN]).collect()
}

/// A linear congruential generator, of which only the high bits are used.
pub struct Sampler(pub u64);

impl Sampler {
    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as u32
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        ((u64::from(self.word()) * u64::from(limit)) >> 32) as u32
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * f64::from(self.word()) / 2f64.powi(32)
    }

    /// Any float that a column can hold, with every exponent as likely as any other.
    pub fn float(&mut self) -> f32 {
        loop {
            let float = f32::from_bits(flush(self.word()));
            if float.is_normal() {
                return float;
            }
        }
    }
}
