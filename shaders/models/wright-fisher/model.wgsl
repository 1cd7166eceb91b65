// `mutants` is how many there are at first, and `s` their advantage.
struct Params { size: u32, mutants: u32, s: f32 }
struct Genome { is_mutant: bool, fitness: f32 }

fn found(genome: ptr<function, Genome>) {
    genome.is_mutant = index() < params.mutants;
    genome.fitness = select(1.0, 1.0 + params.s, genome.is_mutant);
}

// Each place in the next generation goes to a child of a parent drawn by fitness.
fn inherit(genome: ptr<function, Genome>) { *genome = Genome_of(weighted_Individual()); }

fn watch() {
    if metric_mutants() == 0.0 || metric_mutants() == f32(params.size) { stop(); }
}
