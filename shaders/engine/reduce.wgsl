// Ten more levels of each world's reductions, in place: the partial results lie `stride` tiles
// apart. The last such pass hands the results to `deliver`, which the executor writes.

fn terms_of(world: u32) -> u32 {
    let tiles = (pool_field(USED, args.table.index, world) + (1u << args.tile_shift) - 1u) >> args.tile_shift;
    return (tiles + args.stride - 1u) / args.stride;
}

fn term(output: u32, world: u32, number: u32) -> vec2u {
    if number >= terms_of(world) { return vec2(0u); }
    return partial(output, tile_of(world, number));
}

fn tile_of(world: u32, number: u32) -> u32 {
    return (pool_field(FIRST, args.table.index, world) >> args.tile_shift) + number * args.stride;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let output = group.z;
    let reduction = args.outputs[output].reduction;
    let thread = thread_index(group, lane);
    let world = thread / args.threads_per_world;
    let number = 4u * (thread % args.threads_per_world);
    let running = world < args.worlds && runs(world);

    var own = vec2(0u);
    if running {
        own = combine_four(
            reduction,
            term(output, world, number),
            term(output, world, number + 1u),
            term(output, world, number + 2u),
            term(output, world, number + 3u),
        );
    }
    let width = min(args.threads_per_world, LANES);
    let result = reduce_lanes(reduction, lane, width, own);
    if !running || lane % width != 0u { return; }

    if args.threads_per_world <= LANES {
        deliver(output, world, result);
    } else if number < terms_of(world) {
        set_partial(output, tile_of(world, number), result);
    }
}
