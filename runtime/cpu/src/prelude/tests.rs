//! Every lane operation gives what the IR's scalar definition gives, for each kind of lanes.

#![allow(unsafe_code, dead_code, reason = "generated code is the user of these modules")]
#![allow(clippy::duplicate_mod, reason = "the shared files are compiled over each kind of lanes")]

use std::array::from_fn;
use std::io::Write;

use myriad_kernel::ir::{Binary, Unary};

/// Pairs of vectors that hold every two edge cases, and then random words of every magnitude.
fn operands<const N: usize>() -> Vec<([u32; N], [u32; N])> {
    let floats = [0.5f32, 1.0, 1.5, 2.5, 0.49999997, 8388607.5, 2147483520.0, f32::MAX, f32::NAN];
    let mut edges = vec![0x7f80_0000, 0x7000_0000, 0x0fff_ffff, 0x0100_0001, 3, 33];
    edges.extend(floats.map(f32::to_bits));
    edges.extend((0..32).flat_map(|bit| [1 << bit, (1 << bit) - 1]));
    edges.extend(edges.clone().into_iter().map(|word| word ^ 0x8000_0000));
    let mut pairs: Vec<_> = edges.iter().flat_map(|a| edges.iter().map(|b| (*a, *b))).collect();
    let mut stream = blake3::Hasher::new().finalize_xof();
    let mut random = || {
        let mut bytes = [0; 5];
        stream.fill(&mut bytes);
        let [shift, word @ ..] = bytes;
        u32::from_le_bytes(word) >> (shift % 64).saturating_sub(32)
    };
    pairs.extend((0..50_000).map(|_| (random(), random())));
    let vectors = pairs.as_chunks::<N>().0.iter();
    vectors.map(|pairs| (pairs.map(|pair| pair.0), pairs.map(|pair| pair.1))).collect()
}

fn holds_nan(word: u32) -> bool {
    f32::from_bits(word).is_nan()
}

fn check_unary<const N: usize>(op: Unary, lanes: impl Fn([u32; N]) -> [u32; N]) {
    for (_, a) in operands() {
        for (a, got) in a.into_iter().zip(lanes(a)) {
            let wanted = op.apply(if op == Unary::Not { a & 1 } else { a });
            // Kernels convert only floats that fit, and never show a NaN's bits.
            let is_open = match op {
                Unary::FloatToInt => !(-2147483648.0..2147483648.0).contains(&f32::from_bits(a)),
                Unary::Sqrt | Unary::Floor | Unary::Round => holds_nan(wanted) && holds_nan(got),
                _ => false,
            };
            assert!(is_open || got == wanted, "{op:?}({a:#x}) is {wanted:#x}, not {got:#x}");
        }
    }
}

fn check_binary<const N: usize>(op: Binary, lanes: impl Fn([u32; N], [u32; N]) -> [u32; N]) {
    use Binary::*;
    let used = if matches!(op, Both | Either | Differ) { 1 } else { u32::MAX };
    for (a, b) in operands() {
        for ((a, b), got) in a.into_iter().zip(b).zip(lanes(a, b)) {
            let wanted = op.apply(a & used, b & used);
            let gives_float = matches!(op, FloatAdd | FloatSub | FloatMul | FloatDiv);
            let same = got == wanted || gives_float && holds_nan(got) && holds_nan(wanted);
            assert!(same, "{op:?}({a:#x}, {b:#x}) is {wanted:#x}, not {got:#x}");
        }
    }
}

macro_rules! check {
    ($from:ident -> $to:ident: $($op:ident $name:ident),*) => {
        $(check_unary(Unary::$op, |a| $to($name($from(a))));)*
    };
    ($from:ident, $other:ident -> $to:ident: $($op:ident $name:ident),*) => {
        $(check_binary(Binary::$op, |a, b| $to($name($from(a), $other(b))));)*
    };
}

macro_rules! suite {
    ($module:ident, $file:literal, $kind:ident, $registers:literal $(, $more:ident)?) => {
        #[path = "."]
        mod $module {
            mod access;
            mod derived;
            #[path = $file]
            mod lanes;
            mod reduce;

            use super::*;
            use crate::prelude::{abi, hint};
            use derived::*;
            use lanes::*;
            $(mod $more; use $more::*;)?

            const REGISTERS: usize = $registers;

            type Plain = [u32; LANES];

            fn is_skipped() -> bool {
                let skipped = !crate::Lanes::$kind.is_supported();
                if skipped {
                    // The test harness would hide what `eprintln!` prints.
                    let notice = concat!("SKIPPED: this CPU has no ", stringify!($kind), "\n");
                    std::io::stderr().write_all(notice.as_bytes()).unwrap();
                }
                skipped
            }

            fn odd(words: Plain) -> Mask {
                equal(and(pack(words), splat(1)), splat(1))
            }

            fn truths(mask: Mask) -> Plain {
                from_fn(|lane| bits(mask) >> lane & 1)
            }

            #[test]
            fn arithmetic_follows_the_definition() {
                if is_skipped() {
                    return;
                }
                check!(odd -> truths: Not not);
                check!(pack -> truths: IsNan is_nan, NotFinite not_finite);
                check!(pack -> unpack:
                    LeadingZeros leading_zeros, CountOnes count_ones, ReverseBits reverse_bits,
                    IntToFloat int_to_float, FloatToInt float_to_int, Sqrt sqrt, Floor floor,
                    Round round, Flush flush, Hide hide, HideApart hide_apart);
                check!(odd, odd -> truths: Both both, Either either, Differ differ);
                check!(pack, pack -> truths:
                    Equal equal, Less less, LessSigned less_signed, FloatEqual float_equal,
                    FloatLess float_less, FloatLessEqual float_less_equal);
                check!(pack, pack -> unpack:
                    Add add, Sub sub, Mul mul, MulHigh mul_high, Div div, And and, Or or, Xor xor,
                    ShiftLeft shift_left, ShiftRight shift_right,
                    ShiftRightSigned shift_right_signed, Min min, Max max, MinSigned min_signed,
                    MaxSigned max_signed, FloatAdd float_add, FloatSub float_sub,
                    FloatMul float_mul, FloatDiv float_div);
                let chosen = |a, b| unpack(select(float_less(a, b), a, b));
                for (a, b) in operands().into_iter().map(|(a, b)| (pack(a), pack(b))) {
                    assert_eq!(unpack(float_min(a, b)), chosen(a, b));
                    assert_eq!(unpack(float_max(a, b)), unpack(select(float_less(b, a), a, b)));
                    assert_eq!(bits(float_not_less(a, b)), bits(not(float_less(a, b))));
                    assert_eq!(bits(not_equal(a, b)), bits(not(equal(a, b))));
                    assert_eq!(bits(not_less(a, b)), bits(not(less(a, b))));
                    assert_eq!(bits(not_less_signed(a, b)), bits(not(less_signed(a, b))));
                    let spoilt = spoil_unless_finite(spoil_unless_finite(splat(0), a), b);
                    assert_eq!(bits(is_nan(spoilt)), bits(either(not_finite(a), not_finite(b))));
                }
                for (a, b) in operands() {
                    assert_eq!(least(opaque(pack(b))), b.into_iter().min().unwrap());
                    let (rows, divisor) = (a.map(|row| row >> 1), b[3].max(1));
                    let quotients = Divisor::new(divisor).quotient(pack(rows));
                    assert_eq!(unpack(quotients), rows.map(|row| row / divisor));
                }
            }

            #[test]
            fn a_sum_under_a_condition_is_a_choice_of_sums() {
                if is_skipped() {
                    return;
                }
                for (a, b) in operands() {
                    let (chosen, sum, term) = (odd(a), flush(pack(a)), pack(b));
                    let wanted = select(chosen, add(sum, term), sum);
                    assert_eq!(unpack(add_where(chosen, sum, term)), unpack(wanted));
                    let finite = only(not(not_finite(term)), term);
                    let adders = [(float_add_where as fn(_, _, _) -> _, term), (finite_add_where, finite)];
                    for (adder, term) in adders {
                        let [got, wanted] = [adder(chosen, sum, term), select(chosen, float_add(sum, term), sum)];
                        let bits = |words| unpack(words).map(|word| (!holds_nan(word)).then_some(word));
                        assert_eq!(bits(got), bits(wanted));
                    }
                }
            }

            #[test]
            fn every_mask_selects_and_compresses() {
                if is_skipped() {
                    return;
                }
                let all = u32::MAX >> (32 - LANES);
                assert_eq!([false, true].map(|truth| bits(mask(truth))), [0, all]);
                // Each choice of sixteen lanes comes in the low half, and then beside another in the high.
                let halves = (0..=0xffff).flat_map(|half: u32| [half, half << 16 | half.wrapping_mul(0x9e37) & 0xffff]);
                for choice in halves.chain([all]).filter(|choice| *choice <= all) {
                    let chosen = odd(from_fn(|lane| choice >> lane));
                    assert_eq!((bits(chosen), any(chosen)), (choice, choice != 0));
                    assert_eq!(unpack(select(chosen, splat(1), splat(0))), truths(chosen));
                    assert_eq!(unpack(only(chosen, splat(1))), truths(chosen));
                    let mut words = [0; LANES];
                    compress(&mut words, ascending(0), choice);
                    let lanes: Vec<u32> = each_lane(choice).map(|lane| lane as u32).collect();
                    assert_eq!(words[..choice.count_ones() as usize], lanes);
                }
            }

            #[test]
            fn computed_indices_stay_in_bounds() {
                if is_skipped() {
                    return;
                }
                let column: Vec<u32> = (100..140).collect();
                let large: Vec<u32> = (0..40).map(|cell| cell * 37 % 300).collect();
                let pack_four = |four: &[u32; 4]| four.map(|count| count.min(255) as u8);
                let small = large.as_chunks().0.iter().map(pack_four).map(u32::from_ne_bytes);
                let small: Vec<u32> = small.collect();
                let runs = [0, 24, 25, 36, 37, 39, u32::MAX - 3].map(|first| unpack(ascending(first)));
                let near = [0, 1, 8, 9].into_iter().flat_map(|first| {
                    [31, 32].map(|last| from_fn(|lane| first + if lane == 1 { last } else { lane as u32 * 7 % 31 }))
                });
                let strays = (0..LANES).flat_map(|lane| [(1, 0), (1, 39), (4, 77), (5, 2)].map(|(count, to)| {
                    from_fn(|own| if (own + lane) % LANES < count { to } else { own as u32 + 3 })
                }));
                for index in operands().into_iter().map(|pair| pair.1).chain(runs).chain(near).chain(strays) {
                    let wanted = index.map(|index| 100 + index.min(39));
                    assert_eq!(unpack(look_up(&column, pack(index))), wanted);
                    assert_eq!(unpack(look_near(&column, pack(index))), wanted);
                    assert_eq!(unpack(look_along(&column, pack(index))), wanted);

                    let wanted = index.map(|cell| large[cell.min(39) as usize]);
                    assert_eq!(unpack(count_up(&small, &large, pack(index))), wanted);
                    assert_eq!(unpack(count_along(&small, &large, pack(index))), wanted);

                    let mut array = [splat(0); 5];
                    write_local(&mut array, pack(index), ascending(1), mask(true));
                    let read = unpack(read_local(&array, pack(index), mask(true)));
                    for lane in 0..LANES {
                        let written: u32 = array.iter().map(|words| unpack(*words)[lane]).sum();
                        let inside = index[lane] < 5;
                        assert_eq!(written, if inside { lane as u32 + 1 } else { 0 });
                        assert!(!inside || read[lane] == written);
                    }
                }
            }

            #[test]
            fn floats_are_summed_by_the_fixed_tree() {
                if is_skipped() {
                    return;
                }
                let term = |row: usize| (row as f32).sin() * 10f32.powi(row as i32 % 7) + 1.0;
                for vectors in 0..70 {
                    let mut sum = reduce::SumFloats::new();
                    for vector in 0..vectors {
                        sum.include(pack(from_fn(|lane| term(vector * LANES + lane).to_bits())));
                    }
                    let wanted = myriad_world::tree_sum((0..vectors * LANES).map(term).collect());
                    assert_eq!(sum.total(), u64::from(wanted.to_bits()), "{vectors} vectors");
                }
            }
        }
    };
}

suite!(portable, "portable.rs", Portable, 1, composed);
#[cfg(target_arch = "x86_64")]
suite!(avx2, "avx2.rs", Avx2, 2, composed);
#[cfg(target_arch = "x86_64")]
suite!(narrow_avx2, "avx2.rs", Avx2, 1, composed);
#[cfg(target_arch = "x86_64")]
suite!(avx512, "avx512.rs", Avx512, 2);
#[cfg(target_arch = "x86_64")]
suite!(narrow_avx512, "avx512.rs", Avx512, 1);
