// Lists a table's dead rows in order, and frees their ids: in place where a birth will take the
// row, and otherwise to the free list.

fn run_thread(thread: u32) { visit_marked_rows(args.table, args.dead_plane, thread); }

fn visit_marked(place: Place, earlier: u32) {
    let table = args.table.index;
    let world = place.world;
    let at = place.at;
    let death = note(DEATH_ORIGIN, table, world) + earlier;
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
