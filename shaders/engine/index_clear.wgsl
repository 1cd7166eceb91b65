// Empties an index's cells, and its members' nodes if it ranks.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var cell = first_place(args.grid, group, lane); cell.exists; cell = next_place(cell)) {
        set_count(cell.at, 0u);
    }
    if !RANKS { return; }
    for (var member = first_place(args.members, group, lane); member.exists; member = next_place(member)) {
        clear_links(member.at);
        set_nodes(lot_word(member.at), lot(member.at));
    }
}
