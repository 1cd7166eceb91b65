// Gives each record of one queue its row and its id. The executor writes `copy_record`.

fn take_record(world: u32, birth: u32, record: u32) {
    let table = args.table.index;
    let first = pool_field(FIRST, table, world);
    var at: u32;
    if birth < note(DEATHS, table, world) {
        at = holes(first + birth);
    } else {
        at = first + pool_field(USED, table, world) - (note(BIRTHS, table, world) - birth);
        let first_fresh = note(FIRST_FRESH_BIRTH, table, world);
        if birth < first_fresh {
            let entry = free_position(world, first_fresh - 1u - birth);
            set_slot(at, free_slot(entry));
            set_generation(at, free_generation(entry));
        } else {
            set_slot(at, note(FIRST_FRESH_SLOT, table, world) + birth - first_fresh);
            set_generation(at, 1u);
        }
    }
    copy_record(record, at);
}
