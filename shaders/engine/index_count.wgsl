// Counts the members of each cell, for an index without ranks. The executor writes `count_member`.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    var member = first_place(args.members, group, lane);
    let first_cell = pool_field(FIRST, args.grid.index, member.world);
    open_tally(lane);
    for (; member.exists; member = next_place(member)) {
        let row = cell_row(member.at);
        if row != NO_CELL { count_member(first_cell + row); }
    }
    close_tally(lane);
}
