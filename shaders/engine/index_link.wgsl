// Counts the members of each cell, and links them into its tree.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = locate(args.members, thread_index(group, lane));
    if !place.exists { return; }
    let row = cell_row(place.at);
    if row == NO_CELL { return; }
    let cell = pool_field(FIRST, args.grid.index, place.world) + row;
    add_count(cell, 1u);
    if RANKS { link_under(claim_root(cell, place.at + 1u), place.at); }
}
