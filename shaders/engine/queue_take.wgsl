// Hands each record of one queue, with its number, to `take_record`.
//
// A counted queue is dense, and has a thread for each record. A bounded one has a thread for each
// parent, whose n-th record is marked in the n-th plane and stored in the n-th layer.

fn take_records(at: u32) {
    if at >= args.source.capacity || (PLANES > 0u && !is_marked(args.first_plane, at)) { return; }
    let place = locate(args.source, at);
    if !select(place.exists, place.runs, PLANES > 0u) { return; }

    let plane_words = args.source.capacity / 32u;
    var number = note(RECORD_ORIGIN, args.queue, place.world) + select(place.row, 0u, PLANES > 0u);
    for (var plane = 0u; plane < PLANES; plane++) {
        number += marks_before(args.first_plane + plane * plane_words, at);
    }
    var layer = 0u;
    loop {
        take_record(place.world, number + layer, layer * args.source.capacity + at);
        layer++;
        if layer >= PLANES || !is_marked(args.first_plane + layer * plane_words, at) { break; }
    }
}
