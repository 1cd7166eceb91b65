// One coordinate of a cell, under each rule for a grid's edges.

fn axis_clamp(along: i32, side: i32) -> i32 { return clamp(along, 0, side - 1); }

fn axis_wrap(along: i32, side: i32) -> i32 {
    // Most cells are at most one lap outside, and need no division.
    let lapped = along + select(0, side, along < 0) - select(0, side, along >= side);
    if u32(lapped) < u32(side) {
        return lapped;
    }
    let rest = along % side;
    return rest + select(0, side, rest < 0);
}

// The cell that holds a position. -0.3 is in cell -1.
fn axis_cell(along: f32) -> i32 { return i32(floor(along)); }
