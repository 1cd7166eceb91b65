// Recombination and mutation. What they make is only a proposal: it changes no organism.
// It needs `const LOCI`.
struct Solution { genes: array<f32, LOCI> }
// For each locus: the chance of a mutation, its standard deviation, and the chance that it comes
// from the second parent.
struct Variation { rate: f32, spread: f32, crossover: f32 }

fn recombine(solution: ptr<function, Solution>, second: Solution, variation: Variation) {
    for (var locus = 0u; locus < LOCI; locus++) {
        if rand() < variation.crossover { solution.genes[locus] = second.genes[locus]; }
    }
}

fn constructive_proposal(solution: ptr<function, Solution>, variation: Variation) {
    for (var locus = 0u; locus < LOCI; locus++) {
        if rand() < variation.rate { solution.genes[locus] += variation.spread * rand_normal(); }
    }
}
