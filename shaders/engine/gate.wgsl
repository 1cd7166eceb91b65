// Keeps a world that has stopped from beginning a tick.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let world = thread_index(group, lane);
    if world < args.worlds && runs(world) && stop(world_row(world)) != 0u { halt(world); }
}
