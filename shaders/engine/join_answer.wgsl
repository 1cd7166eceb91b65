// Answers "yes" for each contender whose rank on its side is below the other side's count, and
// empties the set of cells.

fn run_thread(thread: u32) {
    if thread < args.visit_words { set_visits(thread, 0u); }
    let count = select(0u, contenders(0u), thread < args.threads);
    for (var node = thread; node < count; node += args.threads) {
        let root = field(node, CELL);
        let lot = lot_of(node);
        let first_count = rank_under(root, vec2(1u, 0u));
        var rank = rank_under(root, lot);
        var rivals = first_count;
        if lot.x == 0u { rivals = members_under(root) - first_count; } else { rank -= first_count; }
        if rank < rivals { set_answer(lot.x, field(node, MEMBER) & 0x7fffffffu, 1u); }
    }
}
