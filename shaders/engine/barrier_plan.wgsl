// A thread for each world counts a barrier's births and deaths. It pauses the world if they do not
// fit, and otherwise settles the books and leaves notes for the passes that move rows.

fn plan_world(world: u32) {
    if world >= args.worlds || !runs(world) { return; }

    var fits = true;
    var free = pool_field(USED, args.free_list, world);
    var slots = world_field(SLOTS, world);
    for (var number = 0u; number < args.changes_length; number++) {
        let change = args.changes[number];
        let table = change.table;
        let births = count_records(change.first_queue, change.end_queue, world);
        let dead = marked(change.dead_plane, table, world);
        let retired = marked(change.retired_plane, table, world);
        let rows = pool_field(USED, table, world) - dead.count + births;
        fits &= has_room(table, world, rows);

        set_note(BIRTHS, table, world, births);
        set_note(DEATHS, table, world, dead.count);
        set_note(DEATH_ORIGIN, table, world, 0u - dead.before);
        set_note(RETIRED_ORIGIN, table, world, slots - retired.before);
        set_note(FREED_ORIGIN, table, world, free - births);
        slots += retired.count;
        free = capped_sum(free, dead.count - min(dead.count, births));

        let receipt = args.entry + number * RECEIPT_FIELDS;
        log_entry(receipt + RECEIPT_BIRTHS, world, births);
        log_entry(receipt + RECEIPT_DEATHS, world, dead.count);
        log_entry(receipt + RECEIPT_RETIRED, world, retired.count);
        log_entry(receipt + RECEIPT_ROWS, world, rows);
    }
    fits &= has_room(args.free_list, world, free);
    if !fits { halt(world); return; }

    for (var number = 0u; number < args.changes_length; number++) {
        let table = args.changes[number].table;
        let births = note(BIRTHS, table, world);
        let deaths = note(DEATHS, table, world);
        let appended = births - min(births, deaths);
        let popped = min(appended, free);
        set_note(FIRST_FRESH_BIRTH, table, world, deaths + free);
        set_note(FIRST_FRESH_SLOT, table, world, slots);
        free -= popped;
        slots += appended - popped;
        set_pool_field(USED, table, world, pool_field(NEEDED, table, world));
    }
    set_pool_field(USED, args.free_list, world, free);
    set_world_field(SLOTS, world, slots);
}
