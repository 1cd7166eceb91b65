// Reduces within a workgroup by the plan's fixed tree: terms 2k and 2k + 1, and so on upwards.
// A term is two words, of which only a sum of words uses the second. Zero changes no reduction.

var<workgroup> terms: array<vec2u, LANES>;

fn combine(reduction: u32, a: vec2u, b: vec2u) -> vec2u {
    if reduction == SUM_FLOATS {
        return vec2(hide(bitcast<u32>(bitcast<f32>(hide(a.x)) + bitcast<f32>(hide_apart(b.x)))), 0u);
    }
    if reduction == MAX_WORD { return max(a, b); }
    let sum = a + b;
    return vec2(sum.x, sum.y + u32(sum.x < a.x));
}

fn combine_four(reduction: u32, a: vec2u, b: vec2u, c: vec2u, d: vec2u) -> vec2u {
    return combine(reduction, combine(reduction, a, b), combine(reduction, c, d));
}

// Two levels of the tree.
fn fold(reduction: u32, lane: u32, width: u32, stride: u32) {
    let left = lane * 4u * stride;
    if stride < width && left < LANES {
        let low = combine(reduction, terms[left], terms[left + stride]);
        let high = combine(reduction, terms[left + 2u * stride], terms[left + 3u * stride]);
        if 2u * stride < width {
            terms[left] = combine(reduction, low, high);
        } else {
            terms[left] = low;
            terms[left + 2u * stride] = high;
        }
    }
    workgroupBarrier();
}

// Reduces each run of `width` lanes, a power of two. The first lane of a run gets its result.
fn reduce_lanes(reduction: u32, lane: u32, width: u32, term: vec2u) -> vec2u {
    terms[lane] = term;
    workgroupBarrier();
    fold(reduction, lane, width, 1u);
    fold(reduction, lane, width, 4u);
    fold(reduction, lane, width, 16u);
    fold(reduction, lane, width, 64u);
    return terms[lane];
}

fn partial(output: u32, tile: u32) -> vec2u {
    let at = 2u * (output * args.tiles + tile);
    return vec2(partials(at), partials(at + 1u));
}

fn set_partial(output: u32, tile: u32, term: vec2u) {
    let at = 2u * (output * args.tiles + tile);
    set_partials(at, term.x);
    set_partials(at + 1u, term.y);
}

// The first levels of a reduction, which the kernel's own workgroup does.
fn reduce_tile(output: u32, reduction: u32, lane: u32, place: Place, term: u32) {
    let width = 1u << args.tile_shift;
    let result = reduce_lanes(reduction, lane, width, vec2(term, 0u));
    if place.runs && lane % width == 0u { set_partial(output, place.at >> args.tile_shift, result); }
}
