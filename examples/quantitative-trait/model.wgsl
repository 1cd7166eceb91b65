struct Params { size: u32, mutation: f32, width: f32, drift: f32 }
// A bit for each of 64 unlinked loci.
struct Genome { maternal: vec2u, paternal: vec2u }
struct Body { size: f32, fitness: f32, heterozygosity: f32 }

fn ones(bits: vec2u) -> f32 { return f32(countOneBits(bits.x) + countOneBits(bits.y)); }

fn develop(body: ptr<function, Body>, genome: Genome) {
    body.size = ones(genome.maternal) + ones(genome.paternal) - 64.0 + rand_normal();
    let miss = (body.size - params.drift * f32(tick())) / params.width;
    body.fitness = exp(-0.5 * miss * miss);
    body.heterozygosity = ones(genome.maternal ^ genome.paternal) / 64.0;
}

fn found(genome: ptr<function, Genome>, body: ptr<function, Body>) {
    *genome = Genome(vec2(rand_u32(), rand_u32()), vec2(rand_u32(), rand_u32()));
    develop(body, *genome);
}

fn gamete(parent: Entity) -> vec2u {
    let genome = Genome_of(parent);
    let mask = vec2(rand_u32(), rand_u32());
    var gamete = (genome.maternal & mask) | (genome.paternal & ~mask);
    for (var left = rand_poisson(64.0 * params.mutation); left > 0u; left--) {
        let locus = rand_below(64u);
        gamete[locus / 32u] ^= 1u << (locus % 32u);
    }
    return gamete;
}

fn mate(body: Body) {
    let mother = weighted_Individual();
    let father = weighted_Individual();
    descend_from(mother, father);
    spawn_Individual(Genome(gamete(mother), gamete(father)), Body());
    despawn();
}
