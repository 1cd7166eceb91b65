// Copies each event to its world's stretch of the outbox. The executor writes `copy_record`.

fn take_record(world: u32, number: u32, record: u32) {
    if clock.keeps_events == 0u { return; }
    copy_record(record, note(FIRST_EVENT_WORD, args.queue, world) + number * args.record_words);
}
