// Packs one bit from each row into a plane of marks. A word of marks belongs to one world.
// A workgroup barrier goes between the three functions.

const BALLOT_WORDS = MOST_ROWS_PER_THREAD * LANES / 32u;
var<workgroup> ballots: array<atomic<u32>, BALLOTS * BALLOT_WORDS>;

fn ballot_word(ballot: u32, at: u32) -> u32 { return ballot * BALLOT_WORDS + at / 32u % BALLOT_WORDS; }

fn open_ballot(ballot: u32, lane: u32) {
    if lane < BALLOT_WORDS { atomicStore(&ballots[ballot * BALLOT_WORDS + lane], 0u); }
}

fn vote(ballot: u32, marked: bool) {
    if marked { atomicOr(&ballots[ballot_word(ballot, here.at)], 1u << (here.at % 32u)); }
}

// Of 32 lanes side by side, the n-th writes the word of their n-th rows.
fn close_ballot(ballot: u32, lane: u32, plane: u32) {
    if here.runs && lane % 32u < (1u << args.table.thread_shift) {
        let at = here.at + lane % 32u * LANES;
        set_marks(plane + at / 32u, atomicLoad(&ballots[ballot_word(ballot, at)]));
    }
}
