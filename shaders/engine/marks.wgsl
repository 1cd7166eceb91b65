// Numbers deaths and records in canonical order: by the count of marks before their own, plus an
// origin that a thread for each world has left in its notes.

fn is_marked(plane: u32, at: u32) -> bool { return ((marks(plane + at / 32u) >> (at % 32u)) & 1u) != 0u; }

fn marks_before(plane: u32, at: u32) -> u32 {
    let word = plane + at / 32u;
    let earlier = marks(word) & ((1u << (at % 32u)) - 1u);
    return blocks(word / SCAN_BLOCK) + prefixes(word) + countOneBits(earlier);
}

struct Marked { before: u32, count: u32 }

fn marked(plane: u32, table: u32, world: u32) -> Marked {
    if plane == NO_PLANE { return Marked(); }
    let first = pool_field(FIRST, table, world);
    let before = marks_before(plane, first);
    return Marked(before, marks_before(plane, first + pool_field(ROOM, table, world)) - before);
}

fn note_position(field: u32, pool: u32, world: u32) -> u32 { return (field * args.pools + pool) * args.worlds + world; }
fn note(field: u32, pool: u32, world: u32) -> u32 { return notes(note_position(field, pool, world)); }
fn set_note(field: u32, pool: u32, world: u32, word: u32) { set_notes(note_position(field, pool, world), word); }

fn free_position(world: u32, entry: u32) -> u32 { return pool_field(FIRST, args.free_list, world) + entry; }
