// Ends a round of a loop, by making each world sleep until the lap that has its next step. A world
// that needs more rounds than this circuit has falls a circuit behind.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let world = thread_index(group, lane);
    if world >= args.worlds || !runs(world) { return; }
    let goes_again = again(world_row(world)) != 0u;
    log_entry(args.entry, world, u32(goes_again));
    let next_round = clock.next_round * args.steps + args.first_step;
    set_world_field(BEGIN, world, select(clock.after_loop * args.steps, next_round, goes_again));
    if goes_again && clock.next_round >= clock.after_loop {
        set_world_field(TICK, world, world_field(TICK, world) - 1u);
        set_world_field(END, world, world_field(END, world) + clock.laps_per_circuit * args.steps);
    }
}
