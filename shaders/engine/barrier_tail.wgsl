// Where deaths outnumber births, the last survivor fills the lowest hole that is left, and so on.
// The executor writes `move_row`.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // The books already hold the new length, so the rows that move are among those past the end.
    let place = locate(args.table, thread_index(group, lane));
    if !place.runs || place.exists { return; }
    let table = args.table.index;
    let births = note(BIRTHS, table, place.world);
    let deaths = note(DEATHS, table, place.world);
    let old_rows = pool_field(USED, table, place.world) + deaths - births;
    if place.row >= old_rows || is_marked(args.dead_plane, place.at) { return; }

    let deaths_below = note(DEATH_ORIGIN, table, place.world) + marks_before(args.dead_plane, place.at);
    let survivors_above = (old_rows - 1u - place.row) - (deaths - deaths_below);
    move_row(place.at, holes(place.first + births + survivors_above));
}
