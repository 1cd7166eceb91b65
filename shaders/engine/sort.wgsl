// What the passes of a sort share. The rows of the sources, end to end, are its *members*, and each
// has the thread of the target's row with that number. Buckets are counted and summed, and a
// member's place in its bucket is then the number of smaller (key, number) pairs there. So the
// order never depends on which thread came first.
//
// The executor writes `shift_of`, `members_of`, `key_of` and `copy_member`.

var<private> here: Place;
var<private> shift: u32;
var<private> members: u32;

// Says whether this thread has a member.
fn find_member(at: u32) -> bool {
    here = locate(args.sorted, at);
    if !here.exists { return false; }
    shift = shift_of(here.world);
    members = members_of(here.world);
    return here.row < members;
}

fn first_bucket(world: u32) -> u32 { return pool_field(FIRST, args.buckets.index, world); }
fn own_bucket() -> u32 { return first_bucket(here.world) + (key_of(here.world, here.row) >> shift); }

// Without a shift the keys in a bucket are equal, and need not be read.
fn lot_of(member: u32) -> vec2u {
    var lot = vec2(0u, member - here.first);
    if shift != 0u { lot.x = key_of(here.world, lot.y); }
    return lot;
}

fn lot_bits() -> vec2u { return vec2(shift, 32u - countLeadingZeros(members)); }

// These hold once the counts have been summed.
fn members_before(bucket: u32) -> u32 { return prefixes(bucket) + blocks(bucket / SCAN_BLOCK); }
fn bucket_start(world: u32, bucket: u32) -> u32 { return members_before(bucket) - members_before(first_bucket(world)); }
fn bucket_size(bucket: u32) -> u32 { return members_before(bucket + 1u) - members_before(bucket); }
