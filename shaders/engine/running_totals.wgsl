// The second pass: one workgroup runs through the blocks in place, a million rows to a turn.

@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_index) lane: u32) {
    var carry = Run();
    for (var start = 0u; start < args.blocks; start += SCAN_BLOCK) {
        let at = start + 4u * lane;
        let own = array(block_run(at), block_run(at + 1u), block_run(at + 2u), block_run(at + 3u));
        let totals = run_through_block(lane, carry, own);
        set_block_run(at, totals[0]);
        set_block_run(at + 1u, totals[1]);
        set_block_run(at + 2u, totals[2]);
        set_block_run(at + 3u, totals[3]);
        carry = join(carry, lane_runs[LANES - 1u]);
        workgroupBarrier();
    }
}
