// Marks the cells of each side, and empties the list of contenders.

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let side = group.z;
    if side == 0u && thread_index(group, lane) == 0u { set_contenders(0u, 0u); }
    for (var member = first_place(pool_of(side), group, lane); member.exists; member = next_place(member)) {
        let cell = cell_of(side, member);
        if cell != NO_CELL { or_visits(cell / CELLS_PER_VISIT_WORD, visit_bit(cell, side)); }
    }
}
