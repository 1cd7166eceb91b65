// Links each contender into its cell's tree.

fn run_thread(thread: u32) {
    let count = select(0u, contenders(0u), thread < args.threads);
    for (var node = thread; node < count; node += args.threads) {
        let root = claim_root(field(node, CELL), node + 1u);
        set_field(node, CELL, select(root, node + 1u, root == 0u));
        link_under(root, node);
    }
}
