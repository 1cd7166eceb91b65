// Turns the links into ranks and counts. The root of a crowd counts it, and a sweep through the
// cells finds those with one member.

fn settle(member: Place) -> u32 {
    let root = rank(member.at);
    if root == member.at + 1u {
        if is_leaf(member.at) { return 0u; }
        let cell = pool_field(FIRST, args.grid.index, member.world) + cell_row(member.at);
        set_count(cell, members_under(root));
    }
    return rank_under(root, lot_of(member.at));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var member = first_place(args.members, group, lane); member.exists; member = next_place(member)) {
        set_rank(member.at, settle(member));
    }
    for (var cell = first_place(args.grid, group, lane); cell.exists; cell = next_place(cell)) {
        if count(cell.at) >= ALONE { set_count(cell.at, 1u); }
    }
}
