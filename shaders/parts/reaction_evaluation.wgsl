// Mass action for one unit of time. No stock goes below zero. It needs `reaction_candidates`.
struct RateConstants { value: array<f32, RULES> }

fn propensity(reaction: Rule, constant: f32, stocks: ResourceState) -> f32 {
    var rate = constant;
    for (var species = 0u; species < SPECIES; species++) {
        let count = f32(stocks.stock[species]);
        if needs(reaction, species) > 0u { rate *= count; }
        if needs(reaction, species) > 1u { rate *= max(count - 1.0, 0.0) / 2.0; }
    }
    return rate;
}

fn fire(reaction: Rule, times: u32, stocks: ptr<function, ResourceState>) {
    for (var species = 0u; species < SPECIES; species++) {
        stocks.stock[species] += times * (reaction.makes[species] - needs(reaction, species));
    }
}

// Gillespie's direct method, which is exact, and takes a round for each reaction that happens.
fn reaction_evaluation(stocks: ptr<function, ResourceState>, constants: RateConstants) {
    var time = 0.0;
    loop {
        var totals: array<f32, RULES>;
        var total = 0.0;
        for (var number = 0u; number < RULES; number++) {
            total += propensity(rule(number), constants.value[number], *stocks);
            totals[number] = total;
        }
        if total == 0.0 { return; }
        time += rand_exponential(total);
        if time >= 1.0 { return; }
        let mark = rand() * total;
        var before = 0.0;
        for (var number = 0u; number < RULES; number++) {
            fire(rule(number), u32(before < mark && mark <= totals[number]), stocks);
            before = totals[number];
        }
    }
}

// For large stocks: each candidate in turn fires its expected number of times, rounded at random.
fn reaction_evaluation_in_bulk(stocks: ptr<function, ResourceState>, state: ReactionCandidateState, constants: RateConstants) {
    for (var number = 0u; number < RULES; number++) {
        let reaction = rule(number);
        let fraction = f32(rand_u32() >> 8u) * 0x1p-24f;
        var times = u32(propensity(reaction, constants.value[number], *stocks) + fraction);
        for (var species = 0u; species < SPECIES; species++) {
            let need = needs(reaction, species);
            if need > 0u { times = min(times, stocks.stock[species] >> (need - 1u)); }
        }
        fire(reaction, times * ((state.candidates >> number) & 1u), stocks);
    }
}
