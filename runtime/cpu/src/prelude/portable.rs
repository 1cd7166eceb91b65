//! Lanes as plain arrays, which the compiler vectorises as well as it can for any CPU.

/// Most CPUs have vectors of 128 bits, and longer arrays take far longer to compile.
pub const LANES: usize = 4;
/// A word in each lane.
pub type Words = [u32; LANES];
/// All ones or all zeros in each lane.
pub type Mask = [u32; LANES];

macro_rules! lanewise {
    ($($name:ident($($operand:ident),*) = $result:expr;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: Words),*) -> Words {
            let mut results = [0; LANES];
            let mut lane = 0;
            while lane < LANES {
                $(let $operand = $operand[lane];)*
                results[lane] = $result;
                lane += 1;
            }
            results
        }
    )*};
}

lanewise! {
    not(a) = !a;
    leading_zeros(a) = a.leading_zeros();
    int_to_float(a) = (a as i32 as f32).to_bits();
    float_to_int(a) = float(a) as i32 as u32;
    flush(a) = a & truth(a & 0x7000_0000 != 0);
    sqrt(a) = float(a).sqrt().to_bits();
    floor(a) = float(a).floor().to_bits();
    round(a) = float(a).round_ties_even().to_bits();
    add(a, b) = a.wrapping_add(b);
    sub(a, b) = a.wrapping_sub(b);
    mul(a, b) = a.wrapping_mul(b);
    mul_high(a, b) = ((u64::from(a) * u64::from(b)) >> 32) as u32;
    and(a, b) = a & b;
    or(a, b) = a | b;
    xor(a, b) = a ^ b;
    shift_left(a, b) = a.wrapping_shl(b);
    shift_right(a, b) = a.wrapping_shr(b);
    shift_right_signed(a, b) = (a as i32).wrapping_shr(b) as u32;
    min(a, b) = a.min(b);
    max(a, b) = a.max(b);
    min_signed(a, b) = (a as i32).min(b as i32) as u32;
    max_signed(a, b) = (a as i32).max(b as i32) as u32;
    equal(a, b) = truth(a == b);
    less(a, b) = truth(a < b);
    less_signed(a, b) = truth((a as i32) < b as i32);
    float_add(a, b) = (float(a) + float(b)).to_bits();
    float_sub(a, b) = (float(a) - float(b)).to_bits();
    float_mul(a, b) = (float(a) * float(b)).to_bits();
    float_div(a, b) = (float(a) / float(b)).to_bits();
    rough_multiply_add(a, b, c) = (float(a) * float(b) + float(c)).to_bits();
    float_min(a, b) = if float(a) < float(b) { a } else { b };
    float_max(a, b) = if float(b) < float(a) { a } else { b };
    is_nan(a) = truth(float(a).is_nan());
    float_not_less(a, b) = !truth(float(a) < float(b));
    float_equal(a, b) = truth(float(a) == float(b));
    float_less(a, b) = truth(float(a) < float(b));
    float_less_equal(a, b) = truth(float(a) <= float(b));
    both(a, b) = a & b;
    either(a, b) = a | b;
    differ(a, b) = a ^ b;
    only(condition, a) = condition & a;
    select(condition, yes, no) = (condition & yes) | (!condition & no);
}

#[inline(always)]
fn float(bits: u32) -> f32 {
    f32::from_bits(bits)
}

#[inline(always)]
fn truth(holds: bool) -> u32 {
    u32::from(holds).wrapping_neg()
}

#[inline(always)]
pub fn zip_low(a: Words, b: Words) -> Words {
    [a[0], b[0], a[1], b[1]]
}

#[inline(always)]
pub fn zip_high(a: Words, b: Words) -> Words {
    [a[2], b[2], a[3], b[3]]
}

/// The vector that has these words in each four lanes.
#[inline(always)]
pub fn join_quads<'a>(quad: impl Fn(usize) -> &'a [u32; 4]) -> Words {
    *quad(0)
}

#[inline(always)]
pub fn mask(holds: bool) -> Mask {
    [truth(holds); LANES]
}

/// A bit for each lane, the first lane's lowest.
#[inline(always)]
pub fn bits(mask: Mask) -> u32 {
    (0..LANES).fold(0, |bits, lane| bits | (mask[lane] & (1 << lane)))
}

#[inline(always)]
pub fn any(mask: Mask) -> bool {
    mask.iter().fold(0, |any, lane| any | lane) != 0
}

/// The least word in any lane.
#[inline(always)]
pub fn least(words: Words) -> u32 {
    words.into_iter().fold(u32::MAX, u32::min)
}

#[inline(always)]
pub fn opaque(words: Words) -> Words {
    words
}

#[inline(always)]
pub fn abreast(words: Words) -> Words {
    words
}

/// Puts the chosen words at the start of `to`, and anything after them.
#[inline(always)]
pub fn compress(to: &mut [u32; LANES], words: Words, chosen: u32) {
    let mut next = 0;
    for (lane, word) in words.into_iter().enumerate() {
        to[next % LANES] = word;
        next += (chosen >> lane) as usize & 1;
    }
}

/// Each lane's item of `from`, or its last item where the index is beyond it.
#[inline(always)]
pub fn look_up<T: Copy + Into<u32>>(from: &[T], index: Words) -> Words {
    let last = from.len() - 1;
    index.map(|index| from[last.min(index as usize)].into())
}

/// As [`look_up`], for the bytes of `from`.
#[inline(always)]
pub fn look_up_bytes(from: &[u32], index: Words) -> Words {
    look_up(super::derived::bytes_of(from), index)
}
