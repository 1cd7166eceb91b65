// Lists a table's dead rows in order, and frees their ids: in place where a birth will take the
// row, and otherwise to the free list.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let thread = thread_index(group, lane);
    if thread >= args.table.capacity / MARKS_PER_THREAD { return; }
    var dead = marks_of_thread(args.dead_plane, thread);
    if dead == 0u { return; }
    let place = locate(args.table, thread * MARKS_PER_THREAD);
    if !place.runs { return; }

    var death = note(DEATH_ORIGIN, args.table.index, place.world) + marks_before(args.dead_plane, place.at);
    for (; dead != 0u; dead &= dead - 1u) {
        let at = place.at + firstTrailingBit(dead);
        set_holes(place.first + death, at);
        free_id(place.world, at, death);
        death++;
    }
}

fn free_id(world: u32, at: u32, death: u32) {
    let table = args.table.index;
    var id = vec2(slot(at), generation(at) + 1u);
    if id.y == 0u { id = vec2(note(RETIRED_ORIGIN, table, world) + marks_before(args.retired_plane, at), 1u); }
    if death < note(BIRTHS, table, world) {
        set_slot(at, id.x);
        set_generation(at, id.y);
    } else {
        let entry = free_position(world, note(FREED_ORIGIN, table, world) + death);
        set_free_slot(entry, id.x);
        set_free_generation(entry, id.y);
    }
}
