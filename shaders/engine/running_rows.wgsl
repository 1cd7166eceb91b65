// The last pass: each block runs on from the one before it, and its rows get their totals.

fn put(at: u32, total: Run) {
    if !locate(args.table, at).exists { return; }
    set_low(at, total.low);
    set_high(at, total.high);
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = 4u * thread_index(group, lane);
    // For the first block the number wraps, and gives an empty run.
    let totals = run_through_block(lane, block_run(at / SCAN_BLOCK - 1u), row_runs(at));
    put(at, totals[0]);
    put(at + 1u, totals[1]);
    put(at + 2u, totals[2]);
    put(at + 3u, totals[3]);
}
