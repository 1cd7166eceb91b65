// Which reactions have their inputs. Only those that read a stock which has changed are tested again.
// It needs `const SPECIES` (at most 16), `const RULES` (at most 32), `fn rule(number: u32) -> Rule`,
// and a `ResourceState` with `stock: array<u32, SPECIES>`.

// It takes one unit of each of two species, which may be the same, or NOTHING.
struct Rule { first: u32, second: u32, makes: array<u32, SPECIES> }
// `levels` has two bits for each stock, which counts up to 2; `candidates` a bit for each rule.
struct ReactionCandidateState { levels: u32, candidates: u32, is_built: bool }

const NOTHING = 0xffffffffu;

fn needs(reaction: Rule, species: u32) -> u32 { return u32(reaction.first == species) + u32(reaction.second == species); }

// The reverse index. The rules are constants, so this is one too.
fn readers_of(species: u32) -> u32 {
    var readers = 0u;
    for (var number = 0u; number < RULES; number++) { readers |= u32(needs(rule(number), species) > 0u) << number; }
    return readers;
}

fn has_inputs(reaction: Rule, stocks: ResourceState) -> bool {
    var has = true;
    for (var species = 0u; species < SPECIES; species++) { has &= stocks.stock[species] >= needs(reaction, species); }
    return has;
}

// An index that is all zeros is rebuilt.
fn reaction_candidate_index(state: ptr<function, ReactionCandidateState>, stocks: ResourceState) {
    var suspects = select(NOTHING, 0u, state.is_built);
    var levels = 0u;
    for (var species = 0u; species < SPECIES; species++) {
        let level = min(stocks.stock[species], 2u);
        suspects |= select(0u, readers_of(species), level != ((state.levels >> (2u * species)) & 3u));
        levels |= level << (2u * species);
    }
    for (var number = 0u; number < RULES; number++) {
        let bit = 1u << number;
        if (suspects & bit) != 0u {
            state.candidates = (state.candidates & ~bit) | select(0u, bit, has_inputs(rule(number), stocks));
        }
    }
    state.levels = levels;
    state.is_built = true;
}
