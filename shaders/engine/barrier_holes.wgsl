// Lists a table's dead rows in order, and frees their ids: in place where a birth will take the
// row, and otherwise to the free list.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = thread_index(group, lane);
    if at >= args.table.capacity || !is_marked(args.dead_plane, at) { return; }
    let place = locate(args.table, at);
    if !place.runs { return; }
    let table = args.table.index;
    let world = place.world;

    let death = note(DEATH_ORIGIN, table, world) + marks_before(args.dead_plane, at);
    set_holes(place.first + death, at);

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
