// Couples the parts that model.toml includes. docs/genesis.md describes it.

struct Switches {
    development_clock: bool, regulatory_signal: bool, epigenetic_decay: bool, homeostasis: bool,
    resource_accounting: bool, reaction_candidate_index: bool, reaction_evaluation: bool,
    constructive_proposal: bool, role_evidence: bool, cultural_transmission: bool,
    lineage_journal: bool, lifecycle_transition: bool, projection_dirty: bool,
}

struct Params {
    size: u32, founders: u32, strains: u32, matter: u32,
    temperature: f32, seasons: f32, year: u32,
    regulation_every: u32, homeostasis_every: u32, marking_every: u32,
    behaviour_every: u32, learning_every: u32, culture_every: u32,
    epoch: u32, uptake: f32, candidates: u32, niches: u32,
    trial_size: u32, trial_ticks: u32, trial_budget: u32, work_limit: u32,
    on: Switches,
}

const GENES = 4u;
const LOCI = 30u;
const SPECIES = 4u;
const RULES = 4u;
const ENERGY = 2u;
const BODY = 3u;

const NEWBORN_BODY = 1000u;
const NEWBORN_ENERGY = 500u;
const LEAST_BODY = 500u;
const FULL_GUT = 400u;
const LOW_ENERGY = 150u;
const HALF_SATURATION = 1000.0;
const LAST_STAGE = 4u;
// The founders' seeds are minted by the ledger's first commit.
const FOUNDING_RECEIPT = 1u;

// What a genome compiles to. Gene k is that of enzyme k, which drives rule k.
struct Phenotype {
    network: GeneNetwork, rates: vec4f, costs: vec4f, appetite: vec2f,
    maturity: f32, gain: f32, learning: f32, conformity: f32, threshold: f32,
}
// `recipe` is the content's id in the ledger.
struct ProductGenome { solution: Solution, recipe: array<u32, 8> }
struct FactoryGenome { variation: Variation, recipe: array<u32, 8> }

struct Position { cell: vec2i }
struct Matter { units: u32 }
struct SoulSeedRef { strain: Entity, seed: u32, receipt: u32 }
struct ProductGenomeRef { genome: u32 }
struct FactoryGenomeRef { factory: u32 }
struct PhenotypeManifestRef { phenotype: u32, receipt: u32 }

struct StrainNumber { value: u32 }
// What the ledger says that a strain's newborn may become, and what it said before.
struct Activation {
    seed: u32, minted: u32, factory: u32,
    genome: u32, phenotype: u32, receipt: u32, since: u32,
    last_genome: u32, last_phenotype: u32,
}
struct RoleCharter { receipt: u32, since: u32 }
struct Origin { strain: Entity, genome: u32 }
// `charter` is a receipt in the one tick in which roles change, and otherwise 0.
struct Season { temperature: f32, stimulus: f32, charter: u32, work: u32 }

// Each food gives energy, energy builds the body, and the body can be burnt.
fn rule(number: u32) -> Rule {
    var makes: array<u32, SPECIES>;
    makes[select(ENERGY, BODY, number == ENERGY)] = 1u;
    return Rule(number, NOTHING, makes);
}

fn demonstrator() -> Entity { return random_Organism(); }

// From 0 to 1 and back, once across the land or else every 32 cells.
fn wave(along: i32) -> f32 { return abs(2.0 * fract(f32(along) / f32(min(params.size, 32u))) - 1.0); }

fn warmth(position: Position, season: Season) -> f32 { return season.temperature + 8.0 * wave(position.cell.y) - 4.0; }

fn is_awake(life: LifecycleState) -> bool { return life.state <= DEGRADED; }

fn is_due(every: u32) -> bool { return tick() % max(every, 1u) == 0u; }

// How strongly each gene is read: not at all under a mark.
fn expression(genes: RegulatoryState) -> vec4f {
    let bits = vec4(1u, 2u, 4u, 8u);
    let level = select(vec4(0.3), vec4(1.0), (vec4(genes.on) & bits) != vec4(0u));
    return select(level, vec4(0.0), (vec4(genes.silenced) & bits) != vec4(0u));
}

fn fertilise(soil: ptr<function, Soil>, matter: ptr<function, Matter>) {
    let food = i32(params.matter / 5u * 2u);
    *soil = Soil(vec2(food), i32(params.matter) - 2 * food);
    matter.units = params.matter;
}

fn found_strain(number: ptr<function, StrainNumber>, solution: ptr<function, Solution>, variation: ptr<function, Variation>) {
    number.value = index();
    for (var locus = 0u; locus < LOCI; locus++) { solution.genes[locus] = 0.35 + 0.3 * rand(); }
    *variation = Variation(0.1 + 0.3 * rand(), 0.05 + 0.2 * rand(), 0.3 * rand());
}

fn found_organism(
    position: ptr<function, Position>, seed: ptr<function, SoulSeedRef>, genome: ptr<function, ProductGenomeRef>,
    factory: ptr<function, FactoryGenomeRef>, manifest: ptr<function, PhenotypeManifestRef>, clock: ptr<function, DevelopmentClock>,
    genes: ptr<function, RegulatoryState>, stocks: ptr<function, ResourceState>, culture: ptr<function, CulturalStateRef>,
    matter: ptr<function, Matter>,
) {
    let strain = index() % max(params.strains, 1u);
    position.cell = land_random_cell();
    *seed = SoulSeedRef(nth_Strain(strain), strain + 1u, FOUNDING_RECEIPT);
    genome.genome = 1u;
    factory.factory = 1u;
    manifest.phenotype = 1u;
    *clock = DevelopmentClock(100.0 * rand(), rand_below(3u));
    genes.on = 15u;
    stocks.stock[ENERGY] = NEWBORN_ENERGY;
    stocks.stock[BODY] = NEWBORN_BODY + rand_below(NEWBORN_BODY);
    culture.variant = rand_below(2u);
    matter.units = matter_in(*stocks);
}

fn weather(season: ptr<function, Season>, roles: RoleIndex) {
    let year = max(params.year, 1u);
    season.temperature = params.temperature + params.seasons * sin(6.2831855 * f32(tick() % year) / f32(year));
    if params.on.role_evidence { season.stimulus = next_stimulus(season.stimulus, roles, count_Organism()); }
    let warden = nth_Warden(0u);
    season.charter = 0u;
    if has_RoleCharter(warden) && RoleCharter_of(warden).since == tick() { season.charter = RoleCharter_of(warden).receipt; }
    if params.work_limit > 0u {
        season.work += count_Organism();
        if season.work > params.work_limit { stop(); }
    }
}

// One without a receipt takes what its strain has been admitted with.
fn adopt(
    seed: SoulSeedRef, genome: ptr<function, ProductGenomeRef>, factory: ptr<function, FactoryGenomeRef>,
    manifest: ptr<function, PhenotypeManifestRef>,
) {
    if manifest.receipt != 0u || !has_Activation(seed.strain) { return; }
    let admitted = Activation_of(seed.strain);
    genome.genome = admitted.genome;
    factory.factory = admitted.factory;
    *manifest = PhenotypeManifestRef(admitted.phenotype, admitted.receipt);
}

fn take_roles(state: ptr<function, RoleEvidenceState>, manifest: PhenotypeManifestRef, season: Season) {
    if season.charter != 0u { recognise_or_release(state, season.charter); }
    if params.on.role_evidence { role_evidence(state, ResponseLaw(season.stimulus, Phenotype_get(manifest.phenotype).threshold, 0.2)); }
}

fn imitate(culture: ptr<function, CulturalStateRef>, manifest: PhenotypeManifestRef, life: LifecycleState) {
    if params.on.cultural_transmission && is_awake(life) {
        cultural_transmission(culture, Conformity(Phenotype_get(manifest.phenotype).conformity));
    }
}

// Strain marks genes more often.
fn mark(epigenome: ptr<function, EpigenomeStateRef>, body: HomeostasisState) {
    if params.on.epigenetic_decay { epigenetic_decay(epigenome, MarkRates(0.005 + 0.01 * min(abs(body.level), 1.0), 0.2)); }
}

// On its pulse, or when a signal or a mark has changed.
fn regulate(
    genes: ptr<function, RegulatoryState>, epigenome: EpigenomeStateRef, stocks: ResourceState, manifest: PhenotypeManifestRef,
) {
    let energy = stocks.stock[ENERGY];
    let signals = u32(stocks.stock[0] > 100u) | (u32(stocks.stock[1] > 100u) << 1u) | (u32(energy > 400u) << 2u) | (u32(energy < LOW_ENERGY) << 3u);
    let has_changed = signals != genes.signals || epigenome.marks != genes.silenced;
    genes.signals = signals;
    genes.silenced = epigenome.marks;
    if params.on.regulatory_signal && (has_changed || is_due(params.regulation_every)) {
        regulatory_signal(genes, Phenotype_get(manifest.phenotype).network);
    }
}

// On its pulse, or when the level has strayed.
fn hold_steady(body: ptr<function, HomeostasisState>, position: Position, manifest: PhenotypeManifestRef, season: Season) {
    if params.on.homeostasis && (is_due(params.homeostasis_every) || abs(body.level) > 1.0) {
        let gain = Phenotype_get(manifest.phenotype).gain;
        homeostasis(body, Controller(0.1, gain, gain / 8.0, (warmth(position, season) - 20.0) / 20.0));
    }
}

fn learn(state: ptr<function, LearningState>, position: Position, manifest: PhenotypeManifestRef, life: LifecycleState) {
    if !is_awake(life) { return; }
    let reward = monod(vec2(1.0), vec2(HALF_SATURATION), Soil_at(position.cell).food);
    learning(state, Lesson(reward, Phenotype_get(manifest.phenotype).learning));
}

// How it divides its effort between the foods: by what it has learnt, and by its custom.
fn tastes(learnt: LearningState, culture: CulturalStateRef) -> vec2f {
    let weights = (learnt.value + 0.2) * select(vec2(1.25, 1.0), vec2(1.0, 1.25), culture.variant == 1u);
    return weights * (2.0 / (weights.x + weights.y));
}

// One that is scouting looks before it goes, and a recognised scout looks further. Others drift.
fn forage(
    position: ptr<function, Position>, role: RoleEvidenceState, learnt: LearningState, culture: CulturalStateRef, life: LifecycleState,
) {
    if !is_awake(life) { return; }
    let draw = rand_u32();
    let way = vec2i(vec2((draw & 0x3ffu) * 3u, ((draw >> 10u) & 0x3ffu) * 3u) >> vec2(10u)) - 1;
    let goal = land_cell(position.cell + way * select(1, 2, role.has_role));
    var goes = (draw >> 30u) == 0u;
    if role.is_working { goes = dot(tastes(learnt, culture), vec2f(Soil_at(goal).food - Soil_at(position.cell).food)) > 0.0; }
    if goes { position.cell = goal; }
}

fn hunger(
    stocks: ptr<function, ResourceState>, position: Position, manifest: PhenotypeManifestRef, learnt: LearningState,
    culture: CulturalStateRef, life: LifecycleState,
) {
    if !params.on.resource_accounting || !is_awake(life) { return; }
    let appetite = Phenotype_get(manifest.phenotype).appetite * tastes(learnt, culture);
    let room = FULL_GUT - min(vec2(stocks.stock[0], stocks.stock[1]), vec2(FULL_GUT));
    reserve(position, stocks, min(vec2u(monod(appetite, vec2(HALF_SATURATION), Soil_at(position.cell).food)), room));
}

fn feed(position: Position, stocks: ptr<function, ResourceState>) {
    if params.on.resource_accounting { resource_accounting(position, stocks); }
}

fn index_reactions(state: ptr<function, ReactionCandidateState>, stocks: ResourceState) {
    if params.on.reaction_candidate_index { reaction_candidate_index(state, stocks); } else { *state = ReactionCandidateState(0u, NOTHING, false); }
}

fn metabolise(
    stocks: ptr<function, ResourceState>, state: ReactionCandidateState, genes: RegulatoryState, body: HomeostasisState,
    manifest: PhenotypeManifestRef, life: LifecycleState,
) {
    if !params.on.reaction_evaluation || !is_awake(life) { return; }
    let rates = Phenotype_get(manifest.phenotype).rates * expression(genes) * (1.0 / (1.0 + body.level * body.level));
    reaction_evaluation_in_bulk(stocks, state, RateConstants(array(rates.x, rates.y, rates.z, rates.w)));
}

// The first change of stage is a metamorphosis, which wipes the marks.
fn develop(
    clock: ptr<function, DevelopmentClock>, eidos: ptr<function, EidosId>, epigenome: ptr<function, EpigenomeStateRef>,
    position: Position, manifest: PhenotypeManifestRef, life: LifecycleState, season: Season,
) {
    if !params.on.development_clock || life.state != ACTIVE { return; }
    development_clock(clock, ThermalLaw(warmth(position, season), 10.0, Phenotype_get(manifest.phenotype).maturity));
    if clock.stage > 0u && eidos.form == 0u {
        eidos.form = 1u;
        epigenome.marks = 0u;
    }
}

fn spend(stocks: ptr<function, ResourceState>, species: u32, amount: u32) -> u32 {
    let spent = min(amount, stocks.stock[species]);
    stocks.stock[species] -= spent;
    stocks.waste += spent;
    return spent;
}

fn pay_upkeep(
    stocks: ptr<function, ResourceState>, life: ptr<function, LifecycleState>, genes: RegulatoryState, body: HomeostasisState,
    role: RoleEvidenceState, clock: DevelopmentClock, manifest: PhenotypeManifestRef,
) {
    if life.state == RECYCLING {
        let matter = matter_in(*stocks);
        *stocks = ResourceState(array<u32, SPECIES>(), matter, vec2(0u));
        if matter == 0u { life.wanted = DISPOSED; }
        return;
    }
    let enzymes = dot(Phenotype_get(manifest.phenotype).costs, expression(genes));
    let awake = 4u + stocks.stock[BODY] / 256u + u32(enzymes + 12.0 * body.effort) + 2u * u32(role.is_working);
    let upkeep = select(3u, awake, is_awake(*life));
    let owed = upkeep - spend(stocks, ENERGY, upkeep);
    _ = spend(stocks, BODY, 2u * owed);
    let chance = rand_u32() >> 27u;
    if life.state == DORMANT {
        life.wanted = select(DORMANT, ACTIVE, chance == 0u);
    } else {
        life.wanted = select(ACTIVE, select(DEGRADED, DORMANT, chance < 2u), owed > 0u);
    }
    if stocks.stock[BODY] < LEAST_BODY || clock.stage >= LAST_STAGE { life.wanted = RECYCLING; }
}

fn change_state(life: ptr<function, LifecycleState>) {
    if params.on.lifecycle_transition { lifecycle_transition(life); }
}

fn bear(
    position: Position, seed: SoulSeedRef, head: LineageHeadRef, genome: u32, factory: u32, manifest: PhenotypeManifestRef,
    epigenome: EpigenomeStateRef, stock: array<u32, SPECIES>, culture: CulturalStateRef,
) {
    spawn_Organism(
        position, seed, EidosId(), head, ProductGenomeRef(genome), FactoryGenomeRef(factory), manifest, DevelopmentClock(),
        RegulatoryState(15u, 0u, 0u), epigenome, HomeostasisState(), ResourceState(stock, 0u, vec2(0u)), ReactionCandidateState(),
        RoleEvidenceState(), culture, LearningState(), LifecycleState(), GenesisProjectionState(), Matter(),
    );
}

// A child has its parent's genome, or now and then goes without a receipt, and adopts its strain's latest.
fn divide_or_die(
    stocks: ptr<function, ResourceState>, position: Position, seed: SoulSeedRef, eidos: EidosId, head: LineageHeadRef,
    genome: ProductGenomeRef, factory: FactoryGenomeRef, manifest: PhenotypeManifestRef, clock: DevelopmentClock,
    epigenome: EpigenomeStateRef, role: RoleEvidenceState, culture: CulturalStateRef, life: LifecycleState,
) {
    if life.state == DISPOSED {
        leave_roles(role);
        end_life(eidos);
    }
    if life.state != ACTIVE || clock.stage == 0u || stocks.stock[BODY] < 2u * NEWBORN_BODY { return; }
    let gift = array(0u, 0u, stocks.stock[ENERGY] / 2u, NEWBORN_BODY);
    stocks.stock[ENERGY] -= gift[ENERGY];
    stocks.stock[BODY] -= gift[BODY];
    let inherited = PhenotypeManifestRef(manifest.phenotype, select(manifest.receipt, 0u, rand() < params.uptake));
    let taught = CulturalStateRef(culture.variant, id(), tick());
    bear(position, seed, head_of_child(head), genome.genome, factory.factory, inherited, epigenome, gift, taught);
}

// A strain that is being recycled makes founders from the soil. Strains take turns, so none overdraws a cell.
fn sprout(number: StrainNumber, life: LifecycleState, admitted: Activation) {
    if life.state != RECYCLING || tick() % count_Strain() != number.value { return; }
    let cell = land_random_cell();
    let food = Soil_at(cell).food;
    let cost = i32(NEWBORN_BODY + NEWBORN_ENERGY);
    if food.x + food.y < cost { return; }
    add_Soil(cell, Soil(-vec2(min(food.x, cost), cost - min(food.x, cost)), 0));
    descend_from(Entity(), Entity());
    bear(
        Position(cell), SoulSeedRef(id(), admitted.seed, admitted.minted), LineageHeadRef(), admitted.genome, admitted.factory,
        PhenotypeManifestRef(admitted.phenotype, admitted.receipt), EpigenomeStateRef(),
        array(0u, 0u, NEWBORN_ENERGY, NEWBORN_BODY), CulturalStateRef(rand_below(2u), Entity(), tick()),
    );
}

fn enter_births(eidos: ptr<function, EidosId>) {
    if params.on.lineage_journal { lineage_journal(eidos); }
}

fn show(shown: ptr<function, GenesisProjectionState>, life: LifecycleState, eidos: EidosId, role: RoleEvidenceState) {
    if params.on.projection_dirty { projection_dirty(shown, Appearance(life.state | (eidos.form << 3u) | (u32(role.has_role) << 4u))); }
}

fn weigh(matter: ptr<function, Matter>, stocks: ResourceState) { matter.units = matter_in(stocks); }

// Litter becomes more of one food or of the other, in bands across the land.
fn decompose(soil: ptr<function, Soil>, matter: ptr<function, Matter>) {
    let rotted = (soil.litter + 7) / 8;
    let first = i32(f32(rotted) * (0.15 + 0.7 * wave(cell().x)));
    *soil = Soil(soil.food + vec2(first, rotted - first), soil.litter - rotted);
    matter.units = u32(soil.food.x + soil.food.y + soil.litter);
}

// Parents are a living organism, so that what thrives is tried most, and an elite.
fn propose(solution: ptr<function, Solution>, origin: ptr<function, Origin>, verdict: ptr<function, Verdict>) {
    *verdict = Verdict();
    *origin = Origin();
    let parent = random_Organism();
    let elite = random_Elite();
    if !params.on.constructive_proposal || parent == Entity() { return; }
    *origin = Origin(SoulSeedRef_of(parent).strain, ProductGenomeRef_of(parent).genome);
    *solution = ProductGenome_get(origin.genome).solution;
    let variation = FactoryGenome_get(FactoryGenomeRef_of(parent).factory).variation;
    if elite != Entity() { recombine(solution, Solution_of(elite), variation); }
    constructive_proposal(solution, variation);
    for (var locus = 0u; locus < LOCI; locus++) { solution.genes[locus] = saturate(solution.genes[locus]); }
}
