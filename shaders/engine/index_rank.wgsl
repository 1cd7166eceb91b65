// Gives each member its rank in its cell's tree.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = locate(args.members, thread_index(group, lane));
    if !place.exists { return; }
    let row = cell_row(place.at);
    var link = 0u;
    if row != NO_CELL { link = root(pool_field(FIRST, args.grid.index, place.world) + row); }
    set_rank(place.at, rank_under(link, lot_of(place.at)));
}
