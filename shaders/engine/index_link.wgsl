// Counts the members of each cell, and links them into its tree. The executor writes `count_member`.

fn enter(place: Place) {
    let row = cell_row(place.at);
    if row == NO_CELL { return; }
    let cell = pool_field(FIRST, args.grid.index, place.world) + row;
    count_member(cell);
    if RANKS { link_under(claim_root(cell, place.at + 1u), place.at); }
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = locate(args.members, thread_index(group, lane));
    open_tally(lane);
    if place.exists { enter(place); }
    close_tally(lane);
}
