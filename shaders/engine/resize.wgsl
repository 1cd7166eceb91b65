// Sets the rows of a derived table, or pauses the world. The executor writes `wanted_rows`.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let world = thread_index(group, lane);
    if world >= args.worlds || !runs(world) { return; }
    let rows = wanted_rows(world);
    if has_room(args.table, world, rows) { set_pool_field(USED, args.table, world, rows); } else { halt(world); }
}
