// Wagner's gene network: s' = sign(W s), where the sign of zero is plus.
// It needs `const GENES`, of at most 32.

// A bit for each gene. A silenced one drives no other, and a signal adds to the drive of its own.
struct RegulatoryState { on: u32, silenced: u32, signals: u32 }
// `weights[i][j]` is the effect of gene j on gene i.
struct GeneNetwork { weights: array<array<f32, GENES>, GENES>, sensitivity: array<f32, GENES> }

fn has_bit(bits: u32, at: u32) -> bool { return (bits & (1u << at)) != 0u; }

fn regulatory_signal(state: ptr<function, RegulatoryState>, network: GeneNetwork) {
    var signs: array<f32, GENES>;
    for (var gene = 0u; gene < GENES; gene++) {
        signs[gene] = select(select(-1.0, 1.0, has_bit(state.on, gene)), 0.0, has_bit(state.silenced, gene));
    }
    state.on = 0u;
    for (var gene = 0u; gene < GENES; gene++) {
        var drive = select(0.0, network.sensitivity[gene], has_bit(state.signals, gene));
        for (var other = 0u; other < GENES; other++) { drive += network.weights[gene][other] * signs[other]; }
        state.on |= u32(drive >= 0.0) << gene;
    }
}
