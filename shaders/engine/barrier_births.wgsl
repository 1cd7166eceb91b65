// Gives each record of one queue its row and its id. The executor writes `copy_record`.

fn give_birth(world: u32, birth: u32, record: u32) {
    let table = args.table.index;
    let first = pool_field(FIRST, table, world);
    var at: u32;
    if birth < note(DEATHS, table, world) {
        at = holes(first + birth);
    } else {
        at = first + pool_field(USED, table, world) - (note(BIRTHS, table, world) - birth);
        let first_fresh = note(FIRST_FRESH_BIRTH, table, world);
        if birth < first_fresh {
            let entry = free_position(world, first_fresh - 1u - birth);
            set_slot(at, free_slot(entry));
            set_generation(at, free_generation(entry));
        } else {
            set_slot(at, note(FIRST_FRESH_SLOT, table, world) + birth - first_fresh);
            set_generation(at, 1u);
        }
    }
    copy_record(record, at);
}

// A counted queue is dense, and has a thread for each record. A bounded one has a thread for each
// parent, whose n-th record is marked in the n-th plane and stored in the n-th layer.
@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = thread_index(group, lane);
    if at >= args.source.capacity || (PLANES > 0u && !is_marked(args.first_plane, at)) { return; }
    let place = locate(args.source, at);
    if !select(place.exists, place.runs, PLANES > 0u) { return; }

    let plane_words = args.source.capacity / 32u;
    var birth = note(BIRTH_ORIGIN, args.queue, place.world) + select(place.row, 0u, PLANES > 0u);
    for (var plane = 0u; plane < PLANES; plane++) {
        birth += marks_before(args.first_plane + plane * plane_words, at);
    }
    var layer = 0u;
    loop {
        give_birth(place.world, birth + layer, layer * args.source.capacity + at);
        layer++;
        if layer >= PLANES || !is_marked(args.first_plane + layer * plane_words, at) { break; }
    }
}
