// Visits the marked rows of a plane. A workgroup first lists those of its stretch, so that its
// threads are all busy and write side by side, however few are marked. The pass supplies
// `visit_marked`, which also gets the count of marks before the row.

const STRETCH = MARKS_PER_THREAD * LANES;
var<workgroup> marked_rows: array<u32, STRETCH>;

fn visit_marked_rows(pool: Pool, plane: u32, thread: u32) {
    let lane = thread % LANES;
    let start = MARKS_PER_THREAD * min(thread - lane, pool.capacity / MARKS_PER_THREAD);
    let before = marks_before(plane, start);
    let count = marks_before(plane, min(start + STRETCH, pool.capacity)) - before;

    let own = start + MARKS_PER_THREAD * lane;
    if count > 0u && own < pool.capacity {
        var entry = marks_before(plane, own) - before;
        for (var bits = extractBits(marks(plane + own / 32u), own % 32u, MARKS_PER_THREAD); bits != 0u; bits &= bits - 1u) {
            marked_rows[entry] = own + firstTrailingBit(bits);
            entry++;
        }
    }
    workgroupBarrier();
    for (var entry = lane; entry < count; entry += LANES) {
        let place = locate(pool, marked_rows[entry]);
        if place.runs { visit_marked(place, before + entry); }
    }
}
