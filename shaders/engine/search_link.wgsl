// Adds a member to a search tree.

fn link_under(root: u32, member: u32) {
    let lot = lot_of(member);
    var parent = root;
    for (var depth = 0u; parent != 0u && depth < lot_bits().x + lot_bits().y; depth++) {
        let turns_up = is_upper(lot, depth);
        if !turns_up { add_nodes(lower_count_word(parent - 1u), 1u); }
        parent = claim_nodes(child_word(parent - 1u, turns_up), member + 1u);
    }
}
