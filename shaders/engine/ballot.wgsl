// Packs one bit from each row into a plane of marks. A word of marks belongs to one world.
// A workgroup barrier goes between the three functions.

const BALLOT_WORDS = LANES / 32u;
var<workgroup> ballots: array<atomic<u32>, BALLOTS * BALLOT_WORDS>;

fn open_ballot(ballot: u32, lane: u32) {
    if lane < BALLOT_WORDS { atomicStore(&ballots[ballot * BALLOT_WORDS + lane], 0u); }
}

fn vote(ballot: u32, lane: u32, marked: bool) {
    if marked { atomicOr(&ballots[ballot * BALLOT_WORDS + lane / 32u], 1u << (lane % 32u)); }
}

fn close_ballot(ballot: u32, lane: u32, plane: u32) {
    if here.runs && lane % 32u == 0u {
        set_marks(plane + here.at / 32u, atomicLoad(&ballots[ballot * BALLOT_WORDS + lane / 32u]));
    }
}
