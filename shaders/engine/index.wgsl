// What the passes of an index share: the members of a cell form a search tree on their lots.

fn lot_of(member: u32) -> vec2u { return vec2(0u, lot(member)); }
fn lot_bits() -> vec2u { return vec2(0u, 32u); }
