// Counts the members of each bucket. The one that makes a bucket too long to list becomes its root.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !find_member(thread_index(group, lane)) { return; }
    let bucket = own_bucket();
    if add_count(bucket, 1u) == LONGEST_LIST { set_root(bucket, here.at + 1u); }
    clear_links(here.at);
}
