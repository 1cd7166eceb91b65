// Counter-based randomness: a draw depends on who draws, when and why, and on nothing else.

// The seed's two words, the stream's hash, and the run number within the tick.
var<private> stream_key: vec4u;
// The subject's two words, and the tick.
var<private> stream_subject: vec3u;
var<private> words_drawn: u32;
var<private> drawn_block: vec4u;

fn open_stream(key: vec4u, subject: vec3u) {
    stream_key = key;
    stream_subject = subject;
    words_drawn = 0u;
}

fn rotated(word: u32, by: u32) -> u32 { return (word << by) | (word >> (32u - by)); }

// Threefry-4x32 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011).
fn threefry(counter: vec4u, key: vec4u) -> vec4u {
    let rotations = array(
        vec2(10u, 26u), vec2(11u, 21u), vec2(13u, 27u), vec2(23u, 5u),
        vec2(6u, 20u), vec2(17u, 11u), vec2(25u, 10u), vec2(18u, 20u),
    );
    let keys = array(key.x, key.y, key.z, key.w, 0x1bd11bdau ^ key.x ^ key.y ^ key.z ^ key.w);
    var x = counter + key;
    for (var done = 1u; done <= 13u; done++) {
        let by = rotations[(done - 1u) % 8u];
        // Odd rounds mix words 0 with 1 and 2 with 3; even rounds, 0 with 3 and 2 with 1.
        let odd = done % 2u == 1u;
        let partners = select(x.wy, x.yw, odd);
        let sums = x.xz + partners;
        let mixed = vec2(rotated(partners.x, by.x), rotated(partners.y, by.y)) ^ sums;
        x = select(vec4(sums.x, mixed.y, sums.y, mixed.x), vec4(sums.x, mixed.x, sums.y, mixed.y), odd);
        if done % 4u == 0u {
            let n = done / 4u;
            x += vec4(keys[n % 5u], keys[(n + 1u) % 5u], keys[(n + 2u) % 5u], keys[(n + 3u) % 5u] + n);
        }
    }
    return x;
}

fn api_rand_u32() -> u32 {
    let position = words_drawn;
    words_drawn += 1u;
    intrinsic_refuse_draw(words_drawn == 0u);
    if position % 4u == 0u {
        drawn_block = threefry(vec4(stream_subject, position / 4u), stream_key);
    }
    return drawn_block[position % 4u];
}

// Two words as one 64-bit number. The first drawn is the high one.
fn rand_wide() -> vec2u {
    let high = api_rand_u32();
    return vec2(api_rand_u32(), high);
}

// A 64-bit fraction, rounded down to a float, so it is below `p` exactly when the fraction is.
// Zero counts as the smallest fraction.
fn unit_from_bits(bits: vec2u) -> f32 {
    let parts = wide_normalised(vec2(bits.x | u32(all(bits == vec2(0u))), bits.y));
    let unit = intrinsic_assume_normal(bitcast<f32>(((125u - parts.z) << 23u) + (parts.x >> 8u)));
    return intrinsic_note_fraction(unit, bits);
}

// `unit_from_bits(bits) < limit`, or with `includes` also if they are equal.
fn fraction_is_below(bits: vec2u, limit: f32, includes: bool) -> bool {
    let above = bitcast<u32>(limit) + u32(includes);
    // The largest fraction that is below that float, if that is between 2^-64 and 1.
    let top = ((above << 8u) | 0x80000000u) - 1u;
    let shift = 126u - (above >> 23u);
    let shifted = vec2((top << 1u << (31u - shift)) | (0xffffffffu >> shift), top >> shift);
    let within = select(vec2(shifted.y, 0u), shifted, shift < 32u);
    let most = select(vec2(0xffffffffu), within, above < 0x3f800000u);
    let exceeds = (bits.y > most.y) | ((bits.y == most.y) & (bits.x > most.x));
    return (i32(above) > 0x1f800000) & !intrinsic_is_nan(limit) & !exceeds;
}

fn fraction_is_above(bits: vec2u, limit: f32, includes: bool) -> bool {
    return !fraction_is_below(bits, limit, !includes) & !intrinsic_is_nan(limit);
}

fn api_rand() -> f32 { return unit_from_bits(rand_wide()); }

// The whole part of a 64-bit fraction times n. No value's chance is off by as much as 2^-64.
fn below_from_bits(bits: vec2u, n: u32) -> u32 {
    return wide_sum(wide_product(bits.y, n), vec2(intrinsic_mul_high(bits.x, n), 0u)).y;
}

fn api_rand_below(n: u32) -> u32 {
    intrinsic_refuse_argument(n == 0u);
    return below_from_bits(rand_wide(), n);
}

// The key that all subjects of a stream share in a tick. No entity has the generation 0, and no
// cell has this index.
fn shared_key(key: vec4u, tick: u32) -> vec4u { return threefry(vec4(0xffffffffu, 0u, tick, 0u), key); }

// A keyed permutation of all 32-bit words.
fn scrambled(word: u32, key: vec4u) -> u32 {
    var x = (word ^ key.x) * 0x9e3779b1u;
    x = ((x ^ (x >> 16u)) + key.y) * 0x85ebca6bu;
    x = ((x ^ (x >> 13u)) + key.z) * 0xc2b2ae35u;
    return (x ^ (x >> 16u)) + key.w;
}

// An entity's lot in a claim or a rank. Distinct slots draw distinct lots, so there are no ties.
// Zero means "nobody", and the slot that would draw it takes the lot of a slot that never exists.
fn lot(slot: u32, key: vec4u, tick: u32) -> u32 {
    let this_tick = shared_key(key, tick);
    let own = scrambled(slot, this_tick);
    return select(own, scrambled(0xffffffffu, this_tick), own == 0u);
}

// Where `i` goes in a random order of 0..n that every subject of the stream shares this tick.
// This is the swap-or-not shuffle (Hoang, Morris and Rogaway, 2012), which needs no retries.
fn api_shuffled(i: u32, n: u32) -> u32 {
    intrinsic_refuse_argument(i >= n);
    let key = shared_key(stream_key, stream_subject.z);
    var place = i;
    for (var turn = 0u; turn < 64u; turn++) {
        let salt = scrambled(turn, key);
        let pivot = intrinsic_mul_high(salt, n);
        let partner = pivot - place + select(0u, n, pivot < place);
        place = select(place, partner, i32(scrambled(max(place, partner) + salt, key.wzyx)) < 0);
    }
    return place;
}

// The whole part of a 64-bit fraction times a 64-bit number.
fn rand_below_wide(n: vec2u) -> vec2u {
    let bits = rand_wide();
    let inner = wide_sum(wide_product(bits.y, n.x), vec2(intrinsic_mul_high(bits.x, n.x), 0u));
    let middle = wide_sum(wide_product(bits.x, n.y), vec2(inner.x, 0u));
    return wide_sum(wide_sum(wide_product(bits.y, n.y), vec2(inner.y, 0u)), vec2(middle.y, 0u));
}
