// Follows a member's lot down its cell's tree, to the very bottom. The smaller lots are some of
// those on the path, and all of those under each lower child that the path turns away from.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = locate(args.members, thread_index(group, lane));
    if !place.exists { return; }
    let row = cell_row(place.at);
    let own_lot = lot(place.at);
    var smaller = 0u;
    var link = 0u;
    if row != NO_CELL { link = root(pool_field(FIRST, args.grid.index, place.world) + row); }
    for (var bit = 0x80000000u; link != 0u; bit >>= 1u) {
        let member = link - 1u;
        let is_upper = (own_lot & bit) != 0u;
        smaller += u32(lot(member) < own_lot);
        if is_upper { smaller += lower_count(member); }
        link = child(2u * member + u32(is_upper));
    }
    set_rank(place.at, smaller);
}
