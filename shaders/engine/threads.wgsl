// The entry of a pass whose threads need nothing of each other. The executor writes `run_thread`.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    run_thread(thread_index(group, lane));
}
