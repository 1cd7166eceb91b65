// A MAP-Elites archive: the best solution so far in each cell of a grid.
// The systems `challenge` and `note_winner` run in turn, and then `admit` and `displace` together.
// It needs a `struct Solution`; a grid of Niche; `[claims.niche]` on that, with an `f32` priority;
// and the kind Elite, of Solution and Verdict.

// `evaluator` is the version of what gave the score. 0 is none, and such a candidate stays out.
// `admission` is 1 for the first into a cell, 2 for the one that displaces it, and so on.
struct Verdict { cell: vec2i, score: f32, evaluator: u32, admission: u32 }
struct Niche { score: f32, admissions: u32 }

fn challenge(verdict: Verdict) {
    let niche = Niche_at(verdict.cell);
    if verdict.evaluator != 0u && (niche.admissions == 0u || verdict.score > niche.score) {
        claim_niche(verdict.cell, verdict.score);
    }
}

fn note_winner(niche: ptr<function, Niche>) {
    if claimed_niche() { *niche = Niche(Verdict_of(winner_niche()).score, niche.admissions + 1u); }
}

fn admit(solution: Solution, verdict: ptr<function, Verdict>) {
    if won_niche() {
        verdict.admission = Niche_at(verdict.cell).admissions;
        spawn_Elite(solution, *verdict);
    }
}

fn displace(verdict: Verdict) {
    if Niche_at(verdict.cell).admissions != verdict.admission { despawn(); }
}
