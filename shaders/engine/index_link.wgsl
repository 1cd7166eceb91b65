// Counts the members of each cell, and links them into a digital search tree: from the root, the
// bits of a member's lot, highest first, steer it to the lower or the upper child until it finds
// none. The tree's shape depends on timing, but the ranks that it gives do not. It is never deeper
// than 33, however crowded the cell, and no thread waits for another.
//
// A link is a member's position plus one, so that zero is none.

fn link(cell: u32, member: u32) {
    let own_lot = lot(member);
    var parent = claim_root(cell, member + 1u);
    for (var bit = 0x80000000u; parent != 0u && bit != 0u; bit >>= 1u) {
        let is_upper = (own_lot & bit) != 0u;
        if !is_upper { add_lower_count(parent - 1u, 1u); }
        parent = claim_child(2u * (parent - 1u) + u32(is_upper), member + 1u);
    }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = locate(args.members, thread_index(group, lane));
    if !place.exists { return; }
    let row = cell_row(place.at);
    if row == NO_CELL { return; }
    let cell = pool_field(FIRST, args.grid.index, place.world) + row;
    add_count(cell, 1u);
    if RANKS { link(cell, place.at); }
}
