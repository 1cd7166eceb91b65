// What every pass shares. The executor puts a header before it: `args`, `clock`, `first_band`, the
// constants in capitals, and for each array `name(i)` and `set_name(i, word)`, which find its slab.

fn thread_index(group: vec3u, lane: u32) -> u32 {
    return ((first_band.x + group.y) * args.groups_across + group.x) * LANES + lane;
}

fn world_field(field: u32, world: u32) -> u32 { return books(field * args.worlds + world); }
fn set_world_field(field: u32, world: u32, word: u32) { set_books(field * args.worlds + world, word); }

fn pool_column(field: u32, pool: u32) -> u32 { return WORLD_FIELDS + field * args.pools + pool; }
fn pool_field(field: u32, pool: u32, world: u32) -> u32 { return world_field(pool_column(field, pool), world); }
fn set_pool_field(field: u32, pool: u32, world: u32, word: u32) { set_world_field(pool_column(field, pool), world, word); }

fn world_row(world: u32) -> u32 { return pool_field(FIRST, WORLD_TABLE, world); }

// Each world has a window of time in which it runs. Ending it early stops the world at this step.
fn now() -> u32 { return clock.lap * args.steps + args.step; }
fn runs(world: u32) -> bool { return (world_field(BEGIN, world) <= now()) & (now() < world_field(END, world)); }
fn halt(world: u32) { set_world_field(END, world, now()); }

// Any need this large is refused, so sums may stop here and never wrap.
fn capped_sum(sum: u32, count: u32) -> u32 { return min(sum + count, 0xbfffffffu); }

// Records how large a pool must be, and says whether it is.
fn has_room(pool: u32, world: u32, needed: u32) -> bool {
    set_pool_field(NEEDED, pool, world, needed);
    return needed <= pool_field(ROOM, pool, world);
}

// A position in a pool, which holds the rows of all worlds end to end.
struct Place {
    at: u32,
    world: u32,
    // The position of the world's first row, and this row's number in its world.
    first: u32,
    row: u32,
    // Whether the world runs this step, and whether it also has this row.
    runs: bool,
    exists: bool,
    // Where the rows end that `next_place` may go on to.
    end: u32,
}

fn locate(pool: Pool, at: u32) -> Place {
    var world = 0u;
    if args.worlds > 1u && at < pool.capacity {
        world = owners(pool.first_chunk + (at >> pool.chunk_shift));
    }
    let first = pool_field(FIRST, pool.index, world);
    let end = first + pool_field(USED, pool.index, world);
    let running = (at < pool.capacity) & runs(world);
    return Place(at, world, first, at - first, running, running & (at < end), end);
}

// In a large pool a thread takes several rows of one chunk, a workgroup's width apart. It then
// reads the books once for them all, and fewer workgroups are launched only to find no rows.
fn first_place(pool: Pool, group: vec3u, lane: u32) -> Place {
    let start = min(thread_index(group, 0u), pool.capacity >> pool.thread_shift) << pool.thread_shift;
    var place = locate(pool, start + lane);
    place.end = min(place.end, start + (LANES << pool.thread_shift));
    return place;
}

fn next_place(place: Place) -> Place {
    let at = place.at + LANES;
    return Place(at, place.world, place.first, place.row + LANES, place.runs, at < place.end, place.end);
}
