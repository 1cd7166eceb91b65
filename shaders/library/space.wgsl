// One coordinate of a place in a space, and the cells around it. `space_` functions take floats,
// and their `lattice_` twins the whole numbers of a grid.

// A place on a torus, in [0, extent). What rounds to the far edge is the near one.
fn space_wrap(along: f32, extent: f32) -> f32 {
    if (along >= 0.0) & (along < extent) {
        return along;
    }
    let wrapped = along - extent * floor(along / extent);
    return select(0.0, wrapped, ((wrapped >= 0.0) & (wrapped < extent)) | intrinsic_not_finite(along));
}

fn space_clamp(along: f32, extent: f32) -> f32 { return select(clamp(along, 0.0, extent), along, intrinsic_is_nan(along)); }

// The product can round up to the extent itself.
fn space_random(extent: f32) -> f32 {
    let along = api_rand() * extent;
    return select(0.0, along, along < extent);
}

// The shorter way round, from a difference of two wrapped places.
fn space_shortest(offset: f32, extent: f32) -> f32 {
    let lap = bitcast<f32>(bitcast<u32>(extent) | (bitcast<u32>(offset) & 0x80000000u));
    return select(offset, offset - lap, abs(offset) > 0.5 * extent);
}

fn lattice_shortest(offset: i32, side: i32) -> i32 {
    return offset + select(0, select(-side, side, offset < 0), abs(offset) > (side >> 1u));
}

// Keeps a place beyond an open grid near enough that no difference overflows.
fn lattice_confine(along: i32) -> i32 { return clamp(along, -0x3fffffff, 0x3fffffff); }

// Places outside the space count as being in its outermost cells.
fn space_cell(along: f32, cells_per_unit: f32, cells: i32) -> i32 {
    return intrinsic_truncate(clamp(along * cells_per_unit, 0.0, f32(cells - 1)));
}

// How many cells away a neighbour can be. The margins cover every rounding in `space_cell`, in
// the offset and in the distance; the host makes cells just wide enough to absorb them.
fn space_reach(radius: f32, cells_per_unit: f32, cells: i32) -> i32 {
    let exact = radius * cells_per_unit;
    return intrinsic_truncate(min(exact + exact * 0x1p-20f + f32(cells) * 0x1p-21f, f32(cells))) + 1;
}

// The cells within reach along an axis, in ascending order: two stretches, each a start and a length.
fn span_bounded(cell: i32, reach: i32, cells: i32) -> vec4i {
    let low = max(cell - min(reach, cells), 0);
    return vec4(low, min(cell + min(reach, cells), cells - 1) + 1 - low, 0, 0);
}

fn span_wrapped(cell: i32, reach: i32, cells: i32) -> vec4i {
    let low = cell - reach;
    let end = cell + reach + 1;
    var span = vec4(low, end - low, 0, 0);
    span = select(span, vec4(0, end, low + cells, -low), low < 0);
    span = select(span, vec4(0, end - cells, low, cells - low), end > cells);
    return select(span, vec4(0, cells, 0, 0), reach >= (cells >> 1u));
}

fn span_cell(span: vec4i, step: i32) -> i32 { return step + select(span.z - span.y, span.x, step < span.y); }
