//! The kernel library gives the published answers.

use myriad_kernel::Emitter;
use myriad_kernel::ir::Profile;

/// Calls a library function on constants, which the builder folds to the result.
fn call(name: &str, arguments: &[u32]) -> Vec<u32> {
    let mut emitter = Emitter::new(Profile::Strict);
    let words: Vec<_> = arguments.iter().map(|word| emitter.word(*word)).collect();
    let results = emitter.call_library(name, &words).unwrap();
    results.iter().map(|result| emitter.constant(*result).expect("constants fold")).collect()
}

fn unit(bits: u64) -> f32 {
    f32::from_bits(call("unit_from_bits", &[bits as u32, (bits >> 32) as u32])[0])
}

fn below(bits: u64, n: u32) -> u32 {
    call("below_from_bits", &[bits as u32, (bits >> 32) as u32, n])[0]
}

/// The first 64-bit pattern for which `holds` is false. It must be true and then false.
fn threshold(holds: impl Fn(u64) -> bool) -> u128 {
    let (mut low, mut high) = (0u128, 1 << 64);
    while low < high {
        let middle = (low + high) / 2;
        if holds(middle as u64) { low = middle + 1 } else { high = middle }
    }
    low
}

#[test]
fn threefry_gives_the_answers_of_random123() {
    assert_eq!(call("threefry", &[0; 8]), [0x531c7e4f, 0x39491ee5, 0x2c855a92, 0x3d6abf9a]);
    let counter = [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344];
    let key = [0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89];
    let output = [0x4aa71d8f, 0x734738c2, 0x431fc6a8, 0xae6debf1];
    assert_eq!(call("threefry", &[counter, key].concat()), output);
}

#[test]
fn rand_lies_strictly_between_zero_and_one() {
    // The result never falls as the bits rise, so the ends and each change of exponent cover it.
    let edges = (0..64).flat_map(|bit| [(1u64 << bit) - 1, 1 << bit]).chain([u64::MAX]);
    let units: Vec<f32> = edges.map(unit).collect();
    assert!(units.is_sorted());
    assert!(units[0] > 0.0 && units[units.len() - 1] < 1.0);
}

#[test]
fn rand_is_below_p_with_probability_p() {
    for p in [0.999_999_9, 0.5, 0.3, 1e-3, 1e-8, 1.234_567e-12, 2f32.powi(-40)] {
        let patterns = threshold(|bits| unit(bits) < p);
        assert_eq!(patterns as f64, f64::from(p) * 2f64.powi(64), "p = {p}");
    }
}

#[test]
fn rand_below_six_is_unbiased_and_never_six() {
    assert_eq!((below(0, 6), below(u64::MAX, 6)), (0, 5));
    for face in 1..6 {
        let patterns = threshold(|bits| below(bits, 6) < face);
        assert_eq!(patterns, (u128::from(face) << 64).div_ceil(6));
    }
}
