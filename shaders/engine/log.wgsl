// Receipts and readings wait in the log until the lease ends.

fn log_entry(entry: u32, world: u32, word: u32) {
    set_logbook((clock.log_origin + entry) * args.worlds + world, word);
}
