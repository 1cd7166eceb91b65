// Empties an index. A thread clears a cell, and also a member's links if the index ranks.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = thread_index(group, lane);
    if locate(args.grid, at).exists { set_count(at, 0u); }
    if RANKS {
        if at < args.grid.capacity { set_root(at, 0u); }
        if at < args.members.capacity { clear_links(at); }
    }
}
