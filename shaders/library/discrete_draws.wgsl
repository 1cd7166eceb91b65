// Draws of counts. Like the continuous draws, each takes a fixed number of words from the stream.

// The number of failures before the first success, or the largest u32 if there are more.
fn api_rand_geometric(p: f32) -> u32 {
    intrinsic_refuse_argument(!is_valid_scale(p) | (p > 1.0));
    let rate = -api_log1p(-p);
    // A float cannot hold the low bits of a long wait. They are uniform within 2^-12, so the wait
    // is drawn in runs of 2^shift trials, and the place within the run apart.
    let shift = u32(clamp(115 - (bitcast<i32>(rate) >> 23u), 0, 31));
    let runs = u32(exponential_from_bits(rand_wide()) / scaled_by_two_to_the(rate, shift));
    let failures = (runs << shift) | (api_rand_u32() & ((1u << shift) - 1u));
    return select(failures, 0xffffffffu, runs > (0xffffffffu >> shift));
}

// Below this mean a count is found by search, and from it on by rejection.
const LEAST_REJECTION_MEAN = 10.0f;
// The search ends by 70 for any mean that it is given.
const MOST_SEARCHED_COUNT = 96.0f;

// A law in which P(k + 1) (k + 1) = P(k) (trials - k depletion) odds.
struct Recurrence { log_of_none: f32, trials: f32, depletion: f32, odds: f32 }

fn growth(law: Recurrence, k: f32) -> f32 { return (law.trials - times(k, law.depletion)) * law.odds; }

// The largest k for which P(count >= k) is above `chance`. `rand` is dense near zero, so this way
// round a rare event keeps its probability.
fn searched_count(law: Recurrence, chance: f32) -> u32 {
    let any_at_all = -api_expm1(law.log_of_none);
    if chance >= any_at_all {
        return 0u;
    }
    var term = exp(law.log_of_none) * growth(law, 0.0);
    if chance < any_at_all * 0x1p-10f {
        return searched_tail_count(law, term, chance);
    }
    // Both P(k) and the gap from `chance` up to P(count > k) carry a factor k!, which spares a division.
    var gap = (any_at_all - chance) - term;
    var k = 1.0;
    while (gap > 0.0) & (k < MOST_SEARCHED_COUNT) {
        term *= growth(law, k);
        k += 1.0;
        gap = times(gap, k) - term;
    }
    return u32(intrinsic_truncate(k));
}

// Far out, taking terms off the whole would leave only rounding error. This walks on until they
// no longer matter, and adds them up on the way back.
fn searched_tail_count(law: Recurrence, chance_of_one: f32, chance: f32) -> u32 {
    var term = chance_of_one;
    var k = 1.0;
    while k < MOST_SEARCHED_COUNT {
        let next = term * growth(law, k) / (k + 1.0);
        if next < chance * 0x1p-24f {
            break;
        }
        term = next;
        k += 1.0;
    }
    var tail = term;
    while (tail <= chance) & (k > 1.0) {
        term = term * k / growth(law, k - 1.0);
        k -= 1.0;
        tail += term;
    }
    return u32(intrinsic_truncate(k));
}

// -log P(count) under a Poisson law, in Loader's form (2000), in which no large terms cancel.
// `excess` is count - mean, which the caller knows better than a subtraction of floats would.
fn poisson_surprise(count: u32, mean: f32, excess: f32) -> f32 {
    let k = f32(max(count, 1u));
    let v = excess / (k + mean);
    var deviance = excess * v + 2.0 * k * atanh_curve(v);
    if abs(v) > 0.5 {
        deviance = k * log_of_positive(k / mean) - excess;
    }
    let inverse = 1.0 / k;
    let z = times(inverse, inverse);
    let stirling = inverse * (0.08333333 + z * (-0.0027772624 + z * (0.0007796022 + z * (-0.00045016198 + z * 0.00017596078))));
    return select(deviance + stirling + 0.5 * log_of_positive(6.283185307179586 * k), mean, count == 0u);
}

// The envelope of Hörmann's transformed rejection (1993). Counts are worked out as steps from the
// whole part of the mean, since a float cannot tell large neighbours apart.
struct Hat {
    whole: u32,
    fraction: f32,
    shift: f32,
    tail_width: f32,
    body_width: f32,
    height: f32,
    // The share of the height that lies under the law throughout the body.
    sure_height: f32,
}

// A point under the hat. It is kept if it is `sure`, or its height is within the law's.
struct Candidate { count: u32, excess: f32, possible: bool, sure: bool, margin: f32, level: f32 }

fn candidate_under(hat: Hat, block: vec4u) -> Candidate {
    let across = times(signed_unit(block.x), 0.5);
    let margin = 0.5 - abs(across);
    let level = unit_from_bits(block.zy);
    let reach = floor((2.0 * hat.tail_width / margin + hat.body_width) * across + (hat.fraction + hat.shift));
    let near = abs(reach) < 0x1p30f;
    let steps = intrinsic_truncate(select(0.0, reach, near));
    let possible = near & (u32(max(-steps, 0)) <= hat.whole);
    let sure = (margin >= 0.07) & (level <= hat.sure_height);
    return Candidate(hat.whole + u32(steps), reach - hat.fraction, possible, sure, margin, level);
}

fn log_height(hat: Hat, point: Candidate) -> f32 {
    let square = point.margin * point.margin;
    return log_of_positive(point.level * hat.height * square / (hat.tail_width + hat.body_width * square));
}

fn poisson_by_rejection(mean: f32, first: vec4u) -> u32 {
    let body = 0.931 + 2.53 * sqrt(mean);
    // Both heights have 1% more room than published: those miss the law by up to 0.6% at small means.
    let height = 1.135 + 1.144 / (body - 3.4);
    let hat = Hat(u32(mean), fract(mean), 0.43, -0.059 + 0.02483 * body, body, height, 0.913 - 3.587 / (body - 2.0));
    var block = first;
    for (var tries = 0u; tries < MOST_TRIES; tries++) {
        let point = candidate_under(hat, block);
        var accepted = point.sure;
        if point.possible & !accepted {
            accepted = log_height(hat, point) <= -poisson_surprise(point.count, mean, point.excess);
        }
        if accepted {
            return point.count;
        }
        block = retry_block(block, tries);
    }
    return hat.whole;
}

fn api_rand_poisson(mean: f32) -> u32 {
    let valid = (mean >= 0.0) & (mean <= 0x1p31f);
    intrinsic_refuse_argument(!valid);
    let block = rand_block();
    if valid & (mean >= LEAST_REJECTION_MEAN) {
        return poisson_by_rejection(mean, block);
    }
    return searched_count(Recurrence(-mean, 1.0, 0.0, mean), unit_from_bits(block.yx));
}

// Up to a constant, a binomial law is the product of Poisson laws for successes and for failures.
fn binomial_surprise(n: u32, count: u32, mean: f32, excess: f32) -> f32 {
    return poisson_surprise(count, mean, excess) + poisson_surprise(n - count, f32(n) - mean, -excess);
}

fn binomial_by_rejection(n: u32, p: f32, first: vec4u) -> u32 {
    let p_bits = wide_from_float(times(p, 0x1p64f));
    let exact_mean = wide_sum(wide_product(n, p_bits.y), vec2(intrinsic_mul_high(n, p_bits.x), 0u));
    let fraction = times(f32(i32(exact_mean.x >> 8u)), 0x1p-24f);
    let mean = f32(n) * p;
    let deviation = sqrt(mean * (1.0 - p));
    let body = 1.15 + 2.53 * deviation;
    let height = (2.83 + 5.1 / body) * deviation;
    let hat = Hat(exact_mean.y, fraction, 0.5, -0.0873 + 0.0248 * body + 0.01 * p, body, height, 0.92 - 4.2 / body);
    let past_whole = fraction + p >= 1.0;
    let mode = hat.whole + u32(past_whole);
    // This hat's height is relative to the chance of the mode.
    let least_surprise = binomial_surprise(n, mode, mean, f32(past_whole) - fraction);
    var block = first;
    for (var tries = 0u; tries < MOST_TRIES; tries++) {
        let point = candidate_under(hat, block);
        var accepted = point.sure;
        if point.possible & (point.count <= n) & !accepted {
            accepted = log_height(hat, point) <= least_surprise - binomial_surprise(n, point.count, mean, point.excess);
        }
        if accepted {
            return point.count;
        }
        block = retry_block(block, tries);
    }
    return mode;
}

fn api_rand_binomial(n: u32, p: f32) -> u32 {
    intrinsic_refuse_argument(!((p >= 0.0) & (p <= 1.0)));
    let block = rand_block();
    let rarer = select(p, 1.0 - p, p > 0.5);
    let trials = f32(n);
    var count: u32;
    if trials * rarer >= LEAST_REJECTION_MEAN {
        count = binomial_by_rejection(n, rarer, block);
    } else {
        let law = Recurrence(trials * api_log1p(-rarer), trials, 1.0, rarer / (1.0 - rarer));
        count = searched_count(law, unit_from_bits(block.yx));
    }
    return select(count, n - count, p > 0.5);
}
