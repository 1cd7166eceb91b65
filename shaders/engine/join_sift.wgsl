// Answers "no" for every member, and lists the contenders of all worlds together, in any order.

var<workgroup> found_here: atomic<u32>;
var<workgroup> first_node: u32;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let side = group.z;
    let start = first_place(pool_of(side), group, lane);
    if lane == 0u { atomicStore(&found_here, 0u); }
    workgroupBarrier();

    // A bit for each of the thread's rows.
    var contending = 0u;
    for (var member = start; member.exists; member = next_place(member)) {
        let cell = cell_of(side, member);
        set_answer(side, member.at, 0u);
        if cell != NO_CELL && (visits(cell / CELLS_PER_VISIT_WORD) & visit_bit(cell, 1u - side)) != 0u {
            contending |= 1u << ((member.at - start.at) / LANES);
        }
    }
    var node = 0u;
    if contending != 0u { node = atomicAdd(&found_here, countOneBits(contending)); }
    workgroupBarrier();
    if lane == 0u && atomicLoad(&found_here) != 0u { first_node = add_contenders(0u, atomicLoad(&found_here)); }
    workgroupBarrier();

    for (; contending != 0u; contending &= contending - 1u) {
        var member = start;
        member.at += LANES * firstTrailingBit(contending);
        enlist(first_node + node, side, member);
        node++;
    }
}

fn enlist(node: u32, side: u32, member: Place) {
    let cell = cell_of(side, member);
    clear_links(node);
    set_field(node, LOT, lot(side, member.at));
    set_field(node, MEMBER, member.at | (side << 31u));
    set_field(node, CELL, cell);
    if side == 0u { set_root(cell, 0u); }
}
