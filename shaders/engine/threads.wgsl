// The entry of a pass that needs only each thread's number. The pass supplies `run_thread`.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    run_thread(thread_index(group, lane));
}
