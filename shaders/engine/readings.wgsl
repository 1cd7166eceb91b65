// Copies each world's readings to the log. The executor writes `log_readings`.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let world = thread_index(group, lane);
    if world < args.worlds && runs(world) { log_readings(world, world_row(world)); }
}
