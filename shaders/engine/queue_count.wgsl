// Numbers the records of a run of `args.queues` one after another, and says how many there are.

fn count_records(first_queue: u32, end_queue: u32, world: u32) -> u32 {
    var records = 0u;
    for (var number = first_queue; number < end_queue; number++) {
        let queue = args.queues[number];
        var origin = records;
        // A counted queue has no marks, and knows its own length.
        if queue.planes == 0u { records = capped_sum(records, pool_field(USED, queue.pool, world)); }
        for (var plane = 0u; plane < queue.planes; plane++) {
            let pushes = marked(queue.first_plane + plane * queue.plane_words, queue.source, world);
            origin -= pushes.before;
            records = capped_sum(records, pushes.count);
        }
        set_note(RECORD_ORIGIN, queue.pool, world, origin);
    }
    return records;
}
