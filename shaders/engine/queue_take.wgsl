// Hands each record of one queue, with its number, to `take_record`.
//
// A counted queue is dense, and has a thread for each record. In a bounded one a thread has a few
// parents, each of whose n-th record is marked in the n-th plane and stored in the n-th layer.

fn take_records(thread: u32) {
    if PLANES > 0u {
        take_marked_records(thread);
        return;
    }
    let place = locate(args.source, thread);
    if place.exists { take_record(place.world, note(RECORD_ORIGIN, args.queue, place.world) + place.row, thread); }
}

fn take_marked_records(thread: u32) {
    if thread >= args.source.capacity / MARKS_PER_THREAD { return; }
    var parents = marks_of_thread(args.first_plane, thread);
    if parents == 0u { return; }
    let place = locate(args.source, thread * MARKS_PER_THREAD);
    if !place.runs { return; }

    let plane_words = args.source.capacity / 32u;
    var number = note(RECORD_ORIGIN, args.queue, place.world);
    for (var plane = 0u; plane < PLANES; plane++) {
        number += marks_before(args.first_plane + plane * plane_words, place.at);
    }
    for (; parents != 0u; parents &= parents - 1u) {
        let at = place.at + firstTrailingBit(parents);
        var layer = 0u;
        loop {
            take_record(place.world, number, layer * args.source.capacity + at);
            number++;
            layer++;
            if layer >= PLANES || !is_marked(args.first_plane + layer * plane_words, at) { break; }
        }
    }
}
