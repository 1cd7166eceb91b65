// Where deaths outnumber births, the last survivor fills the lowest hole that is left, and so on.
// Births take other holes, so the two can share a dispatch. The executor writes `move_row`.

fn fill_holes(mover: u32) {
    if mover >= args.table.capacity / ROWS_PER_MOVER { return; }
    let place = locate(args.table, mover * ROWS_PER_MOVER);
    let table = args.table.index;
    let room = pool_field(ROOM, table, place.world);
    let births = note(BIRTHS, table, place.world);
    let deaths = note(DEATHS, table, place.world);
    if !place.runs || place.row >= room || deaths <= births { return; }

    // The books already hold the new length, so the rows that move are among those past the end.
    let end = place.first + pool_field(USED, table, place.world);
    let old_end = end + deaths - births;
    let movers = (room + ROWS_PER_MOVER - 1u) / ROWS_PER_MOVER;
    for (var at = end + place.row / ROWS_PER_MOVER; at < old_end; at += movers) {
        if is_marked(args.dead_plane, at) { continue; }
        let deaths_below = note(DEATH_ORIGIN, table, place.world) + marks_before(args.dead_plane, at);
        let survivors_above = (old_end - 1u - at) - (deaths - deaths_below);
        move_row(at, holes(place.first + births + survivors_above));
    }
}
