// After a counting run, pauses each world whose queues could not hold what the kernel would push.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let world = thread_index(group, lane);
    if world >= args.worlds || !runs(world) { return; }
    for (var number = 0u; number < args.queues_length; number++) {
        let queue = args.queues[number].pool;
        if !has_room(queue, world, pool_field(USED, queue, world)) { halt(world); }
    }
}
