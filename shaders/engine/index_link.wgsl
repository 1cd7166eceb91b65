// Links each member into its cell's tree.

// Gives the link to the root.
fn enter(member: u32, cell: u32) -> u32 {
    let found = claim_count(cell, (member + 1u) | ALONE);
    if found == 0u { return member + 1u; }
    let root = found & ~ALONE;
    if found != root { set_count(cell, root); }
    link_under(root, member);
    return root;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var member = first_place(args.members, group, lane);
    let first_cell = pool_field(FIRST, args.grid.index, member.world);
    for (; member.exists; member = next_place(member)) {
        let row = cell_row(member.at);
        var root = 0u;
        if row != NO_CELL { root = enter(member.at, first_cell + row); }
        set_rank(member.at, root);
    }
}
