// The first pass of a running total: a workgroup sums each block of rows.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = 4u * thread_index(group, lane);
    let totals = run_through_block(lane, Run(), row_runs(at));
    if lane == LANES - 1u { set_block_run(at / SCAN_BLOCK, totals[3]); }
}
