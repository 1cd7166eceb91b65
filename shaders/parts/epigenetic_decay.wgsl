// Marks that come and go on genes, and leave the genome as it is.
// It needs `const GENES`, of at most 32.

// A bit for each gene.
struct EpigenomeStateRef { marks: u32 }
// The chances for one gene in one pulse.
struct MarkRates { gain: f32, loss: f32 }

fn epigenetic_decay(epigenome: ptr<function, EpigenomeStateRef>, rates: MarkRates) {
    for (var gene = 0u; gene < GENES; gene++) {
        let is_marked = (epigenome.marks & (1u << gene)) != 0u;
        epigenome.marks ^= u32(rand() < select(rates.gain, rates.loss, is_marked)) << gene;
    }
}
