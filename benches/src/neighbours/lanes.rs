//! The widest vector of floats that the CPU has.

pub use widest::{Floats, compress};

pub const LANES: usize = size_of::<Floats>() / size_of::<f32>();

#[cfg(target_feature = "avx512f")]
mod widest {
    use std::arch::x86_64::_mm512_mask_compress_ps;

    use bytemuck::cast;
    pub use wide::f32x16 as Floats;

    /// Brings the lanes of `mask` to the front.
    #[allow(unsafe_code, reason = "`wide` has no such operation")]
    #[inline(always)]
    pub fn compress(floats: Floats, mask: u32) -> Floats {
        // SAFETY: this module is compiled only for CPUs with AVX-512.
        cast(unsafe { _mm512_mask_compress_ps(cast(floats), mask as u16, cast(floats)) })
    }
}

#[cfg(not(target_feature = "avx512f"))]
mod widest {
    pub use wide::f32x8 as Floats;

    use super::LANES;

    /// For each mask of lanes, the shuffle that brings its lanes to the front.
    static PACKINGS: [[u32; LANES]; 1 << LANES] = {
        let mut packings = [[0; LANES]; 1 << LANES];
        let mut mask = 0;
        while mask < packings.len() {
            let (mut rest, mut front) = (mask, 0);
            while rest != 0 {
                packings[mask][front] = rest.trailing_zeros();
                (rest, front) = (rest & (rest - 1), front + 1);
            }
            mask += 1;
        }
        packings
    };

    /// Brings the lanes of `mask` to the front.
    #[inline(always)]
    pub fn compress(floats: Floats, mask: u32) -> Floats {
        floats.shuffle(wide::u32x8::from(PACKINGS[usize::from(mask as u8)]))
    }
}
