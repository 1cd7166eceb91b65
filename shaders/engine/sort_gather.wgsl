// Lists the members of each bucket in any order, or links a crowd into a search tree. Either way
// the bucket's count goes back to zero, ready for the next sort.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !find_member(thread_index(group, lane)) { return; }
    let bucket = own_bucket();
    if bucket_size(bucket) <= LONGEST_LIST {
        let entry = add_count(bucket, 0xffffffffu) - 1u;
        set_listed(here.first + bucket_start(here.world, bucket) + entry, here.at);
    } else if root(bucket) == here.at + 1u {
        set_count(bucket, 0u);
    } else {
        link_under(root(bucket), here.at);
    }
}
