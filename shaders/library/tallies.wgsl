// What deposits, claims and metrics compute. Deposits add up in signed integers of 64 or 96 bits,
// least significant word first, so their order cannot matter.

// Words that order as the values do, for finding a maximum with unsigned comparisons.
fn order_u32(a: u32) -> u32 { return a; }
fn order_i32(a: u32) -> u32 { return a ^ 0x80000000u; }
fn order_f32(a: u32) -> u32 { return a ^ (u32(i32(a) >> 31u) | 0x80000000u); }

struct Amount { words: vec3u, overflows: bool }

fn widened(wide: vec2u) -> vec3u { return vec3(wide, u32(i32(wide.y) >> 31u)); }

fn amount_u32(a: u32) -> Amount { return Amount(vec3(a, 0u, 0u), false); }
fn amount_i32(a: i32) -> Amount { return Amount(widened(vec2(u32(a), u32(a >> 31u))), false); }
fn amount_fixed(a: vec2u) -> Amount { return Amount(widened(a), false); }

fn amount_f32(a: f32, resolution: f32) -> Amount {
    let units = a / resolution;
    let fits = abs(units) < 0x1p63f;
    return Amount(widened(wide_from_float(select(0.0, units, fits))), !fits);
}

// A field's value once a total has been added to it.
struct Settled { value: u32, overflows: bool }
struct SettledWide { value: vec2u, overflows: bool }

fn settled_u32(value: u32, total: vec2u) -> Settled {
    let sum = wide_sum(vec2(value, 0u), total);
    return Settled(sum.x, sum.y != 0u);
}

fn settled_i32(value: i32, total: vec2u) -> Settled {
    let sum = wide_sum(amount_i32(value).words.xy, total);
    return Settled(sum.x, sum.y != u32(i32(sum.x) >> 31u));
}

fn settled_f32(value: f32, total: vec3u, resolution: f32) -> Settled {
    let sum = value + float_from_wide(total.xy) * resolution;
    return Settled(bitcast<u32>(sum), total.z != widened(total.xy).z);
}

fn settled_fixed(value: vec2u, total: vec3u) -> SettledWide {
    let sum = wide_sum(value, total.xy);
    let carried = (sum.y < value.y) | ((sum.y == value.y) & (sum.x < value.x));
    return SettledWide(sum, widened(value).z + total.z + u32(carried) != widened(sum).z);
}

fn unorder_u32(a: u32) -> f32 { return f32(a); }
fn unorder_i32(a: u32) -> f32 { return f32(i32(a ^ 0x80000000u)); }
fn unorder_f32(a: u32) -> f32 { return bitcast<f32>(select(~a, a ^ 0x80000000u, a >= 0x80000000u)); }

// A sum of `count` signed words, from the sum of their ordered forms.
fn signed_total(ordered: vec2u, count: u32) -> f32 {
    return float_from_wide(wide_sum(ordered, wide_negation(vec2(count << 31u, count >> 1u))));
}

fn fixed_total(fractions: vec2u, ordered_wholes: vec2u, count: u32) -> f32 {
    let wholes = wide_sum(ordered_wholes, vec2(fractions.y, 0u));
    return signed_total(wholes, count) + f32(fractions.x) * 0x1p-32f;
}
