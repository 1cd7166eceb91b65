// A thread for each world counts a queue's events and takes a stretch of the outbox for them. Which
// stretch depends on timing, but the log says where it is. A world that finds the outbox full
// halts, and goes on from here once the host has emptied it.

fn plan_world(world: u32) {
    if world >= args.worlds || !runs(world) { return; }
    let count = count_records(0u, args.queues_length, world);
    let words = count * args.record_words * clock.keeps_events;
    var start = 0u;
    if words > 0u { start = add_outbox_fill(0u, words); }
    if start + words > args.outbox_words { halt(world); }
    set_note(FIRST_EVENT_WORD, args.queue, world, start);
    log_entry(args.entry + EVENT_COUNT, world, count);
    log_entry(args.entry + EVENT_START, world, start);
}
