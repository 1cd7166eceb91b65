// Cells of a 2D grid under each rule for its edges. A cell's row is `y * width + x`.

fn grid_contains(cell: vec2i, size: vec2i) -> bool { return all(vec2u(cell) < vec2u(size)); }
fn grid_row(cell: vec2i, size: vec2i) -> u32 { return u32(cell.y * size.x + cell.x); }
fn grid_clamp(cell: vec2i, size: vec2i) -> vec2i { return clamp(cell, vec2(0), size - 1); }

fn grid_wrap(cell: vec2i, size: vec2i) -> vec2i {
    // Most cells are at most one lap outside, and need no division.
    let lapped = cell + select(vec2(0), size, cell < vec2(0)) - select(vec2(0), size, cell >= size);
    if grid_contains(lapped, size) {
        return lapped;
    }
    let rest = cell % size;
    return rest + select(vec2(0), size, rest < vec2(0));
}

fn grid_random_cell(size: vec2i) -> vec2i {
    let x = api_rand_below(u32(size.x));
    return vec2i(vec2(x, api_rand_below(u32(size.y))));
}
