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

// The terms of a workgroup's rows, in their order.
var<workgroup> row_terms: array<u32, 4u * LANES>;

// The first levels of a reduction, which the kernel's own workgroup does. `own` has the terms of
// the thread's rows.
fn reduce_tile(output: u32, reduction: u32, lane: u32, place: Place, own: vec4u) {
    var term = vec2(own.x, 0u);
    if args.table.thread_shift > 0u {
        for (var row = 0u; row < 4u; row++) { row_terms[row * LANES + lane] = own[row]; }
        workgroupBarrier();
        let at = lane << args.table.thread_shift;
        let later = select(vec2(0u), vec2(row_terms[at + 2u], row_terms[at + 3u]), args.table.thread_shift > 1u);
        term = combine_four(reduction, vec2(row_terms[at], 0u), vec2(row_terms[at + 1u], 0u), vec2(later.x, 0u), vec2(later.y, 0u));
    }
    let width = min(1u << args.tile_shift, LANES);
    let result = reduce_lanes(reduction, lane, width, term);
    if place.runs && lane % width == 0u { set_partial(output, place.at >> args.tile_shift, result); }
}
