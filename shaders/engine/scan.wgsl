// Exclusive prefix sums over the rows of all worlds at once. They wrap, and a world takes
// differences of them, so what other worlds hold does not matter.
//
// `scan_blocks` sums within blocks, and `scan_totals` sums the blocks. Whoever reads a prefix adds
// the two, which saves a third pass.

var<workgroup> sums: array<u32, LANES>;

fn sum_behind(lane: u32, distance: u32) -> u32 {
    return select(0u, sums[(lane - distance) % LANES], lane >= distance);
}

fn widen(lane: u32, stride: u32) {
    workgroupBarrier();
    let behind = sum_behind(lane, stride) + sum_behind(lane, 2u * stride) + sum_behind(lane, 3u * stride);
    workgroupBarrier();
    sums[lane] += behind;
}

// Scans the block in which this lane has four items from `at`, and gives the block's total.
fn scan_block(at: u32, lane: u32, carry: u32) -> u32 {
    let own = vec4(item(at), item(at + 1u), item(at + 2u), item(at + 3u));
    let own_total = own.x + own.y + own.z + own.w;
    sums[lane] = own_total;
    widen(lane, 1u);
    widen(lane, 4u);
    widen(lane, 16u);
    widen(lane, 64u);
    workgroupBarrier();
    let before = carry + sums[lane] - own_total;
    put(at, before);
    put(at + 1u, before + own.x);
    put(at + 2u, before + own.x + own.y);
    put(at + 3u, before + own.x + own.y + own.z);
    return sums[LANES - 1u];
}

fn item(at: u32) -> u32 {
    if at >= args.length { return 0u; }
    let word = items(at);
    return select(word, countOneBits(word), args.counts_bits != 0u);
}

fn put(at: u32, sum: u32) {
    if at < args.length { set_scanned(at, sum); }
}
