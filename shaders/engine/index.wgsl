// What the passes of an index share. The members of a cell form a search tree on their lots, and
// until they are ranked, the cell's count and each member's rank hold the link to its root. So a
// member that is alone in its cell touches memory at random only once.

// In a count: nobody has joined the root.
const ALONE = 0x80000000u;

// A node ends with its lot, so that a step down the tree reads one place.
fn lot_word(member: u32) -> u32 { return NODE_WORDS * (member + 1u) - 1u; }
fn lot_of(member: u32) -> vec2u { return vec2(0u, nodes(lot_word(member))); }
fn lot_bits() -> vec2u { return vec2(0u, 32u); }
