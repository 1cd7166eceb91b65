// The first pass of a scan: a workgroup to each block.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = 4u * thread_index(group, lane);
    let total = scan_block(at, lane, 0u);
    if lane == 0u && at < args.length { set_blocks(at / SCAN_BLOCK, total); }
}
