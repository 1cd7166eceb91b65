// Draws by weight: a search for the first row whose running weight is above a draw.
//
// Each probe may miss the cache, so the first few go where even weights would put that row. Strides
// that grow then catch it between two probes, and halving ends the search. No rounding can change
// what is found.

// A weight in 2^31 steps of the heaviest.
fn weight_steps(weight: f32, heaviest: f32) -> u32 { return u32(round(weight / heaviest * 0x1p31f)); }

// The row is from `low` to `high`. `short` and `over` are how far the running weights just outside
// those are from the draw.
struct Bracket { low: u32, high: u32, probe: u32, probes: u32, short: f32, over: f32 }

const GUIDED_PROBES = 3u;

fn rough_distance(a: vec2u, b: vec2u) -> f32 {
    let distance = wide_size(wide_sum(a, wide_negation(b)));
    return f32(i32(distance.y)) * 0x1p31f + f32(i32(distance.x >> 1u));
}

fn guided_probe(low: u32, high: u32, short: f32, over: f32) -> u32 {
    let ahead = intrinsic_truncate(f32(i32(high - low)) * (short / (short + over + 1.0)));
    return min(low + u32(ahead), high - 1u);
}

fn bracket_opened(rows: u32, draw: vec2u, total: vec2u) -> Bracket {
    let short = rough_distance(draw, vec2(0u));
    let over = rough_distance(draw, total);
    return Bracket(0u, rows, guided_probe(0u, rows, short, over), 0u, short, over);
}

// `sum` is the running weight at the probe.
fn bracket_narrowed(old: Bracket, draw: vec2u, sum: vec2u) -> Bracket {
    let is_above = (draw.y < sum.y) | ((draw.y == sum.y) & (draw.x < sum.x));
    let low = select(old.probe + 1u, old.low, is_above);
    let high = select(old.high, old.probe, is_above);
    var next = Bracket(low, high, 0u, old.probes + 1u, old.short, old.over);
    if next.probes < GUIDED_PROBES {
        let distance = rough_distance(draw, sum);
        next.short = select(distance, old.short, is_above);
        next.over = select(old.over, distance, is_above);
        next.probe = guided_probe(low, high, next.short, next.over);
    } else {
        let stride = min(3u << min(3u * (next.probes - GUIDED_PROBES), 29u), (high - low) / 2u);
        next.probe = select(low + stride, high - 1u - stride, is_above);
    }
    return next;
}
