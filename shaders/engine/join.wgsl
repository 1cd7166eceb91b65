// What the passes of a join share. It matches the members of two sides within cells, in place of
// counting and ranking them all.
//
// Each side marks its cells in a set that is small enough to stay in cache. Only a member whose cell
// the other side has marked too, a *contender*, is listed and joins the cell's search tree, where the
// first side's lots come before the second's. The passes over members have a layer of workgroups for
// each side.

fn pool_of(side: u32) -> Pool { if side == 0u { return args.members0; } return args.members1; }
fn cell_row(side: u32, at: u32) -> u32 { if side == 0u { return cell_row0(at); } return cell_row1(at); }
fn lot(side: u32, at: u32) -> u32 { if side == 0u { return lot0(at); } return lot1(at); }
fn set_answer(side: u32, at: u32, word: u32) { if side == 0u { set_answer0(at, word); } else { set_answer1(at, word); } }

// After its links a node has its lot, its member's position with the side in the top bit, and its
// cell, which gives way to the link to the root.
const LOT = 3u;
const MEMBER = 4u;
const CELL = 5u;
fn field(node: u32, word: u32) -> u32 { return nodes(NODE_WORDS * node + word); }
fn set_field(node: u32, word: u32, content: u32) { set_nodes(NODE_WORDS * node + word, content); }

fn lot_of(node: u32) -> vec2u { return vec2(field(node, MEMBER) >> 31u, field(node, LOT)); }
fn lot_bits() -> vec2u { return vec2(1u, 32u); }

// A member's position in the grid, or `NO_CELL`.
fn cell_of(side: u32, member: Place) -> u32 {
    let row = cell_row(side, member.at);
    return select(pool_field(FIRST, args.grid, member.world) + row, NO_CELL, row == NO_CELL);
}

// The set has two bits for each cell. Between joins they are all zero.
fn visit_bit(cell: u32, side: u32) -> u32 { return 1u << (2u * (cell % CELLS_PER_VISIT_WORD) + side); }
