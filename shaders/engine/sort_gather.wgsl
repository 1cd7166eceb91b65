// Lists the members of each bucket as they arrived, and links the rest of a crowd into a search
// tree. The bucket's count goes back to zero, ready for the next sort.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !find_member(thread_index(group, lane)) { return; }
    let bucket = own_bucket();
    let earlier = arrival(here.at);
    if earlier == 0u { set_count(bucket, 0u); }
    if earlier < LONGEST_LIST {
        set_listed(here.first + bucket_start(here.world, bucket) + earlier, here.at);
    } else if earlier > LONGEST_LIST {
        link_under(root(bucket), here.at);
    }
}
