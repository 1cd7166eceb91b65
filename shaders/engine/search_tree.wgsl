// Ranks the members of a crowd by their distinct lots, in a digital search tree: from the root, the
// bits of a member's lot, highest first, steer it to the lower or the upper child until it finds
// none. The tree's shape depends on timing, but the ranks that it gives do not. It is never deeper
// than a lot is long, however large the crowd, and no thread waits for another.
//
// A link is a member's position plus one, so that zero is none. The pass supplies `lot_of`, which
// gives a high and a low word, and `lot_bits`, which says how many bits of each can differ. A member's
// node has `NODE_WORDS`, which begin with its two links and the count of members under the lower.

fn child_word(member: u32, turns_up: bool) -> u32 { return NODE_WORDS * member + u32(turns_up); }
fn lower_count_word(member: u32) -> u32 { return NODE_WORDS * member + 2u; }
fn is_leaf(member: u32) -> bool { return (nodes(child_word(member, false)) | nodes(child_word(member, true))) == 0u; }

fn is_upper(lot: vec2u, depth: u32) -> bool {
    let bits = lot_bits();
    let is_low = depth >= bits.x;
    let bit = bits.x + select(0u, bits.y, is_low) - 1u - depth;
    return ((select(lot.x, lot.y, is_low) >> (bit & 31u)) & 1u) != 0u;
}

fn precedes(a: vec2u, b: vec2u) -> bool { return select(a.x < b.x, a.y < b.y, a.x == b.x); }

fn clear_links(member: u32) {
    set_nodes(child_word(member, false), 0u);
    set_nodes(child_word(member, true), 0u);
    set_nodes(lower_count_word(member), 0u);
}

// Follows a lot to the very bottom. The smaller lots are some of those on the path, and all of
// those under each lower child that the path turns away from.
fn rank_under(root: u32, lot: vec2u) -> u32 {
    var smaller = 0u;
    var link = root;
    for (var depth = 0u; link != 0u; depth++) {
        let member = link - 1u;
        let turns_up = is_upper(lot, depth);
        smaller += u32(precedes(lot_of(member), lot));
        if turns_up { smaller += nodes(lower_count_word(member)); }
        link = nodes(child_word(member, turns_up));
    }
    return smaller;
}

// The rank of a lot that turns up at every step, and is past every other.
fn members_under(root: u32) -> u32 { return rank_under(root, vec2(0xffffffffu)); }
