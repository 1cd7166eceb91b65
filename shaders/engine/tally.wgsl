// Combines a workgroup's scatters in its own memory, so that an address which many rows hit takes
// one global atomic from each workgroup. A position has one slot that it may use, and goes straight
// to storage if another position has taken that. Since scatters commute, it does not matter which.
//
// The executor writes `open_tally` and `close_tally`, which the whole workgroup calls.

// For each table, the position that has each slot, plus one.
var<workgroup> tally_owners: array<atomic<u32>, TALLY_TABLES * TALLY_SLOTS>;
var<workgroup> tally_words: array<atomic<u32>, TALLY_COLUMNS * TALLY_SLOTS>;

fn tally_slot(list: u32, at: u32) -> u32 { return list * TALLY_SLOTS + at % TALLY_SLOTS; }

fn takes_tally_slot(table: u32, at: u32) -> bool {
    let owner = &tally_owners[tally_slot(table, at)];
    if atomicLoad(owner) == 0u { atomicCompareExchangeWeak(owner, 0u, at + 1u); }
    return atomicLoad(owner) == at + 1u;
}
