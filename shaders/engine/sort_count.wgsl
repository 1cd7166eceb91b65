// Counts the members of each bucket. The first for which the list has no room becomes its root.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !find_member(thread_index(group, lane)) { return; }
    let bucket = own_bucket();
    let earlier = add_count(bucket, 1u);
    set_arrival(here.at, earlier);
    if earlier >= LONGEST_LIST { clear_links(here.at); }
    if earlier == LONGEST_LIST { set_root(bucket, here.at + 1u); }
}
