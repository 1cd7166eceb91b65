//! How fast main memory is, as a yardstick for passes that stream through it.

use std::hint::black_box;
use std::time::Instant;

use rayon::prelude::*;

/// Far more than any cache holds.
const BYTES: usize = 256 << 20;
const PIECE: usize = 16 << 20;
const TRIES: usize = 5;

/// The best of a few copies on the current threads, in bytes read plus written per second.
pub(crate) fn of_main_memory() -> f64 {
    let (source, mut target) = (vec![1u8; BYTES], vec![2u8; BYTES]);
    let copy = |_| {
        let began = Instant::now();
        let pieces = target.par_chunks_mut(PIECE).zip(black_box(&source).par_chunks(PIECE));
        pieces.for_each(|(target, source)| black_box(target).copy_from_slice(source));
        2.0 * BYTES as f64 / began.elapsed().as_secs_f64()
    };
    (0..TRIES).map(copy).fold(0.0, f64::max)
}
