// Hands each record of one queue, with its number, to `take_record`.
//
// A counted queue is dense, and has a thread for each record. In a bounded one, a parent's n-th
// record is marked in the n-th plane and stored in the n-th layer.

fn take_records(thread: u32) {
    if PLANES > 0u {
        visit_marked_rows(args.source, args.first_plane, thread);
        return;
    }
    let place = locate(args.source, thread);
    if place.exists { take_record(place.world, note(RECORD_ORIGIN, args.queue, place.world) + place.row, thread); }
}

fn visit_marked(parent: Place, earlier: u32) {
    let plane_words = args.source.capacity / 32u;
    var number = note(RECORD_ORIGIN, args.queue, parent.world) + earlier;
    for (var plane = 1u; plane < PLANES; plane++) {
        number += marks_before(args.first_plane + plane * plane_words, parent.at);
    }
    var layer = 0u;
    loop {
        take_record(parent.world, number + layer, layer * args.source.capacity + parent.at);
        layer++;
        if layer >= PLANES || !is_marked(args.first_plane + layer * plane_words, parent.at) { break; }
    }
}
