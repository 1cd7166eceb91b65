// Copies each member to its sorted row. A thread also writes where one bucket starts.

fn rank_in_list(list: u32, length: u32, lot: vec2u) -> u32 {
    var smaller = 0u;
    for (var entry = 0u; entry < length; entry++) { smaller += u32(precedes(lot_of(listed(list + entry)), lot)); }
    return smaller;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let at = thread_index(group, lane);
    let cell = locate(args.buckets, at);
    if cell.exists { set_starts(at, bucket_start(cell.world, at)); }
    if !find_member(at) { return; }

    let bucket = own_bucket();
    let size = bucket_size(bucket);
    var sorted = here.first + bucket_start(here.world, bucket);
    sorted += rank_in_list(sorted, min(size, LONGEST_LIST), lot_of(at));
    if size > LONGEST_LIST { sorted += rank_under(root(bucket), lot_of(at)); }
    copy_member(here.world, here.row, sorted);
}
