//! Each part, alone in a model such as a user would write, gives its known answer.

use myriad::projection::{ENTITIES, Id, Projector, Reading, Replica, Value};
use myriad::{Model, Simulation, Visibility};
use myriad_tests::*;

/// `count` of the kind `Bug`, which `hatch` founds and `live` runs on.
fn bugs(parts: &[&str], components: &[&str], count: u32, more: &str, code: &str) -> Model {
    let manifest = format!(
        "include = {parts:?}
         kinds.Bug = {{ components = {components:?}, count = {count}, init = 'hatch' }}
         {}\n{more}",
        if more.contains("systems") { "" } else { "systems = [{ name = 'live' }]" }
    );
    model(&manifest, code)
}

fn column(run: &mut Simulation, field: &str) -> Vec<f64> {
    run.column(0, "Bug", field).unwrap()
}

/// Checks a few ticks on every device, and starts afresh on the CPU.
fn start(model: &Model) -> Simulation {
    agree(fast_devices(), model, &[model.start(1)], 3);
    run_on(cpu(), model, &[model.start(1)], 0)
}

fn after(run: &mut Simulation, tick: u32, field: &str) -> Vec<f64> {
    run.step(tick - run.tick()).unwrap();
    column(run, field)
}

fn mean(values: &[f64]) -> f64 {
    moments(values).0
}

#[test]
fn a_stage_takes_150_degree_days() {
    let code = "fn hatch(law: ptr<function, ThermalLaw>) { *law = ThermalLaw(array(20.0, 25.0, 10.0)[index()], 10.0, 150.0); }";
    let parts = ["DevelopmentClock", "ThermalLaw"];
    let mut run = start(&bugs(
        &["development_clock"],
        &parts,
        3,
        "systems = [{ name = 'development_clock' }]",
        code,
    ));
    let stages = [9, 10, 14, 15].map(|day| after(&mut run, day, "DevelopmentClock.stage"));
    assert_eq!(stages, [[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]]);
    assert_eq!(after(&mut run, 2000, "DevelopmentClock.stage")[2], 0.0);
}

fn networks(genes: u32, count: u32, hatch: &str) -> Simulation {
    let code = format!(
        "const GENES = {genes}u;
         fn hatch(state: ptr<function, RegulatoryState>, network: ptr<function, GeneNetwork>) {{ {hatch} }}"
    );
    let parts = ["RegulatoryState", "GeneNetwork"];
    start(&bugs(
        &["regulatory_signal"],
        &parts,
        count,
        "systems = [{ name = 'regulatory_signal' }]",
        &code,
    ))
}

#[test]
fn a_rotating_network_has_period_4_and_few_dense_ones_settle() {
    let mut run = networks(
        2,
        1,
        "network.weights = array(array(0.0, 1.0), array(-1.0, 0.0)); state.on = 3u;",
    );
    assert_eq!(
        [1, 2, 3, 4, 5].map(|tick| after(&mut run, tick, "RegulatoryState.on")[0]),
        [1.0, 0.0, 2.0, 3.0, 1.0]
    );
    let dense = "state.on = rand_below(1u << GENES);
        for (var at = 0u; at < GENES * GENES; at++) { network.weights[at / GENES][at % GENES] = rand_normal(); }";
    for (genes, share) in [(4, 0.230), (10, 0.075)] {
        let mut run = networks(genes, 20_000, dense);
        let [last, next] = [100, 101].map(|tick| after(&mut run, tick, "RegulatoryState.on"));
        assert_chance(
            last.iter().zip(&next).filter(|(a, b)| a == b).count() as f64,
            20_000.0,
            share,
        );
    }
}

#[test]
fn marks_decay_to_a_fifth_and_leave_the_genome_alone() {
    let code = "const GENES = 32u;
        struct GenomeRef { genome: u32 }
        fn hatch(epigenome: ptr<function, EpigenomeStateRef>, own: ptr<function, GenomeRef>) { epigenome.marks = ~0u; own.genome = 7u; }
        fn live(epigenome: ptr<function, EpigenomeStateRef>) { epigenetic_decay(epigenome, MarkRates(0.01, 0.04)); }";
    let mut run =
        start(&bugs(&["epigenetic_decay"], &["EpigenomeStateRef", "GenomeRef"], 4000, "", code));
    for (pulse, share) in [(20, 0.48679), (300, 0.2)] {
        let marked: u32 = after(&mut run, pulse, "EpigenomeStateRef.marks")
            .iter()
            .map(|own| (*own as u32).count_ones())
            .sum();
        assert_chance(marked.into(), 32.0 * 4000.0, share);
    }
    assert_eq!(column(&mut run, "GenomeRef.genome"), [7.0; 4000]);
}

#[test]
fn only_the_integral_term_brings_the_level_back_to_zero() {
    let code = "fn hatch(law: ptr<function, Controller>) { *law = Controller(0.1, 0.4, 0.05 * f32(1u - index()), 1.0); }";
    let parts = ["HomeostasisState", "Controller"];
    let mut run =
        start(&bugs(&["homeostasis"], &parts, 2, "systems = [{ name = 'homeostasis' }]", code));
    for (tick, bug, level) in
        [(1, 0, 1.0), (2, 0, 1.45), (3, 0, 1.6025), (300, 0, 0.0), (300, 1, 2.0)]
    {
        let own = after(&mut run, tick, "HomeostasisState.level")[bug];
        assert!((own - level).abs() < 1e-5, "{own} at {tick}");
    }
}

#[test]
fn ten_trials_teach_0_6513() {
    let code = "fn hatch(lesson: ptr<function, Lesson>) { *lesson = Lesson(vec2(1.0, 0.0), 0.1); }";
    let mut run = start(&bugs(
        &["learning"],
        &["LearningState", "Lesson"],
        1,
        "systems = [{ name = 'learning' }]",
        code,
    ));
    assert!((after(&mut run, 10, "LearningState.value.x")[0] - 0.6513).abs() < 5e-5);
    assert_eq!(column(&mut run, "LearningState.value.y"), [0.0]);
}

const FEEDING: &str = "grids.land = { size = [SIDE, SIDE], edges = 'wrap', components = ['Soil', 'Demand', 'Share'], init = 'fill' }
    systems = [{ name = 'live' }, { name = 'apportion' }, { name = 'resource_accounting' }, { name = 'flow' }]";

fn feeders(count: u32, side: &str, code: &str) -> Model {
    let code = format!("const SPECIES = 2u; struct Position {{ cell: vec2i }}\n{code}");
    bugs(
        &["resource_accounting"],
        &["Position", "ResourceState"],
        count,
        &FEEDING.replace("SIDE", side),
        &code,
    )
}

#[test]
fn contended_matter_is_conserved_exactly_and_no_stock_is_overdrawn() {
    let code = "fn hatch(position: ptr<function, Position>) { position.cell = land_random_cell(); }
        fn fill(soil: ptr<function, Soil>) { soil.food = vec2(i32(rand_below(1u << (4u * index() % 27u))), 999); }
        fn live(position: Position, stocks: ptr<function, ResourceState>) {
            stocks.waste = stocks.stock[0] / 3u;
            stocks.stock[0] -= stocks.waste;
            reserve(position, stocks, vec2(rand_below(1u << rand_below(22u)), rand_below(30u)));
        }
        fn flow(soil: ptr<function, Soil>) { *soil = Soil(soil.food + vec2(soil.litter, 0), 0); }";
    let model = feeders(900, "3", code);
    let (mut run, mut totals) = (start(&model), Vec::new());
    for tick in 0..60 {
        let held = ["ResourceState.stock[0]", "ResourceState.stock[1]"]
            .map(|field| after(&mut run, tick, field))
            .concat();
        let lying = ["Soil.food.x", "Soil.food.y"]
            .map(|field| run.column(0, "land", field).unwrap())
            .concat();
        assert!(lying.iter().all(|food| *food >= 0.0));
        totals.push([held.iter().sum::<f64>(), lying.iter().sum()]);
    }
    assert!(
        totals.iter().all(|[held, lying]| held + lying == totals[0][1])
            && totals[59][0] > totals[59][1]
    );
}

#[test]
fn in_a_chemostat_the_species_with_the_lower_break_even_level_wins() {
    // A tick is a twentieth of a unit of time, and a million units of matter are one of concentration.
    let code = "fn hatch(stocks: ptr<function, ResourceState>) { stocks.stock = array(500000u, index()); }
        fn fill(soil: ptr<function, Soil>) { soil.food.x = 10000000; }
        fn live(position: Position, stocks: ptr<function, ResourceState>) {
            let law = select(vec2(1.0, 3e6), vec2(0.5, 2e6), stocks.stock[1] == 1u);
            let growth = monod(vec2(0.05 * law.x * f32(stocks.stock[0])), vec2(law.y), Soil_at(position.cell).food);
            stocks.stock[0] -= u32(ceil(0.0125 * f32(stocks.stock[0])));
            reserve(position, stocks, vec2(u32(growth.x), 0u));
        }
        fn flow(soil: ptr<function, Soil>) { soil.food.x += (10000000 - soil.food.x) / 80; }";
    let mut run = start(&feeders(2, "1", code));
    let biomass = after(&mut run, 6000, "ResourceState.stock[0]");
    let resource = run.column(0, "land", "Soil.food.x").unwrap()[0] / 1e6;
    assert!(
        biomass[0] > 8e6 && biomass[1] == 0.0 && (resource - 1.0).abs() < 1e-3,
        "{biomass:?} at {resource}"
    );
}

#[test]
fn the_index_of_reactions_equals_a_full_scan_and_one_that_is_rebuilt() {
    let code = "const SPECIES = 5u; const RULES = 20u;
        struct ResourceState { stock: array<u32, SPECIES> }
        struct Rebuilt { candidates: u32 }
        fn rule(number: u32) -> Rule { return Rule(number % 5u, select(number / 5u, NOTHING, number >= 15u), array<u32, SPECIES>()); }
        fn hatch(stocks: ptr<function, ResourceState>) { stocks.stock[0] = index() % 3u; }
        fn live(stocks: ptr<function, ResourceState>, kept: ptr<function, ReactionCandidateState>, rebuilt: ptr<function, Rebuilt>) {
            stocks.stock[rand_below(SPECIES)] = rand_below(4u);
            reaction_candidate_index(kept, *stocks);
            var fresh = ReactionCandidateState();
            reaction_candidate_index(&fresh, *stocks);
            rebuilt.candidates = fresh.candidates;
        }";
    let mut run = start(&bugs(
        &["reaction_candidates"],
        &["ResourceState", "ReactionCandidateState", "Rebuilt"],
        200,
        "",
        code,
    ));
    for tick in 1..30 {
        let stocks = [0, 1, 2, 3, 4]
            .map(|species| after(&mut run, tick, &format!("ResourceState.stock[{species}]")));
        let scanned = Vec::from_iter((0..200).map(|bug| {
            let can_fire = |rule: &usize| {
                let inputs = [Some(rule % 5), (*rule < 15).then_some(rule / 5)];
                (0..5).all(|species| {
                    stocks[species][bug]
                        >= inputs.iter().filter(|own| **own == Some(species)).count() as f64
                })
            };
            (0..20)
                .filter(can_fire)
                .map(|rule| f64::from(1 << rule))
                .fold(0.0, |all, own| all + own)
        }));
        assert_eq!(column(&mut run, "ReactionCandidateState.candidates"), scanned);
        assert_eq!(column(&mut run, "Rebuilt.candidates"), scanned);
    }
}

fn flasks(live: &str) -> Simulation {
    let code = format!(
        "const SPECIES = 3u; const RULES = 4u;
        struct ResourceState {{ stock: array<u32, SPECIES> }}
        fn rule(number: u32) -> Rule {{
            return array(
                Rule(0u, NOTHING, array(2u, 0u, 0u)), Rule(0u, NOTHING, array(0u, 0u, 0u)),
                Rule(1u, 1u, array(0u, 0u, 1u)), Rule(2u, NOTHING, array(0u, 2u, 0u)))[number];
        }}
        fn hatch(stocks: ptr<function, ResourceState>) {{ stocks.stock = array(100u, 100u, 0u); }}
        fn live(stocks: ptr<function, ResourceState>) {{ {live} }}"
    );
    start(&bugs(
        &["reaction_candidates", "reaction_evaluation"],
        &["ResourceState"],
        10_000,
        "",
        &code,
    ))
}

#[test]
fn mass_action_has_the_moments_of_the_master_equation_and_overdraws_nothing() {
    let mut run =
        flasks("reaction_evaluation(stocks, RateConstants(array(0.1, 0.11, 0.001, 0.01)));");
    for (species, mean, deviation) in [(0, 60.65307, 22.38677), (1, 28.542298, 4.789331)] {
        let own = moments(&after(&mut run, 50, &format!("ResourceState.stock[{species}]")));
        assert!(
            (own.0 - mean).abs() < 0.04 * deviation && (own.1 - deviation).abs() < 0.04 * deviation,
            "{own:?}"
        );
    }
    let mut run = flasks(
        "reaction_evaluation_in_bulk(stocks, ReactionCandidateState(0u, 15u, true), RateConstants(array(0.1, 9.0, 5.0, 0.3)));",
    );
    let [x, p, p2] =
        [0, 1, 2].map(|species| after(&mut run, 5, &format!("ResourceState.stock[{species}]")));
    assert!(
        x.iter().all(|own| *own == 0.0) && p.iter().zip(p2).all(|(p, p2)| p + 2.0 * p2 == 100.0)
    );
}

#[test]
fn of_100_loci_at_a_rate_of_1_in_100_none_mutates_in_0_3660() {
    let code = "const LOCI = 100u;
        struct Changed { loci: u32 }
        fn hatch(variation: ptr<function, Variation>) { *variation = Variation(0.01, 1.0, 0.0); }
        fn live(variation: Variation, changed: ptr<function, Changed>) {
            var solution = Solution();
            constructive_proposal(&solution, variation);
            for (var locus = 0u; locus < LOCI; locus++) { changed.loci += u32(solution.genes[locus] != 0.0); }
        }";
    let mut run =
        start(&bugs(&["constructive_proposal"], &["Variation", "Changed"], 40_000, "", code));
    assert_chance(
        after(&mut run, 1, "Changed.loci").iter().filter(|own| **own == 0.0).count() as f64,
        40_000.0,
        0.3660,
    );
}

#[test]
fn response_thresholds_divide_labour_between_castes() {
    let code = "struct Task { stimulus: f32 }
        struct Caste { threshold: f32 }
        fn hatch(caste: ptr<function, Caste>) { caste.threshold = select(2.0, 8.0, index() >= 500u); }
        fn live(state: ptr<function, RoleEvidenceState>, caste: Caste, task: Task) {
            role_evidence(state, ResponseLaw(task.stimulus, caste.threshold, 0.2));
            recognise_or_release(state, tick() + 1u);
        }
        fn pile_up(task: ptr<function, Task>, roles: RoleIndex) { task.stimulus = next_stimulus(task.stimulus, roles, 1000u); }";
    let more = "resources = { Task = {}, RoleIndex = {} }\nsystems = [{ name = 'live' }, { name = 'pile_up' }]";
    let mut run =
        start(&bugs(&["role_evidence"], &["RoleEvidenceState", "Caste"], 1000, more, code));
    let working = Vec::from_iter(
        (200..1200).map(|tick| after(&mut run, tick, "RoleEvidenceState.is_working")),
    );
    let [low, high] = [0..500, 500..1000]
        .map(|caste| mean(&Vec::from_iter(working.iter().map(|own| mean(&own[caste.clone()])))));
    assert!(
        (low - 0.568).abs() < 0.005
            && (high - 0.098).abs() < 0.005
            && (low + high - 2.0 / 3.0).abs() < 0.002,
        "{low}, {high}"
    );

    let roles = column(&mut run, "RoleEvidenceState.has_role");
    let index = ["RoleIndex.working", "RoleIndex.recognised"]
        .map(|field| run.column(0, "world", field).unwrap()[0]);
    assert_eq!(
        index,
        [working[999].iter().sum::<f64>(), roles.iter().sum()],
        "the index equals a count"
    );
    assert!(mean(&roles[..500]) > 0.9 && mean(&roles[500..]) < 0.1);
    assert!(
        roles
            .iter()
            .zip(column(&mut run, "RoleEvidenceState.receipt"))
            .all(|(role, receipt)| *role == 0.0 || receipt > 0.0)
    );
}

#[test]
fn conformity_spreads_the_commoner_custom() {
    let code = "fn demonstrator() -> Entity { return random_Bug(); }
        fn hatch(culture: ptr<function, CulturalStateRef>) { culture.variant = u32(index() % 100u < 55u); }
        fn live(culture: ptr<function, CulturalStateRef>) { cultural_transmission(culture, Conformity(0.2)); }";
    let mut run =
        start(&bugs(&["cultural_transmission"], &["CulturalStateRef"], 500_000, "", code));
    // Drift, which conformity magnifies, has a standard deviation of up to 0.007 here.
    for (generation, share) in [(10, 0.62657), (20, 0.78507), (30, 0.94518)] {
        let own = mean(&after(&mut run, generation, "CulturalStateRef.variant"));
        assert!((own - share).abs() < 0.02, "{own} at {generation}");
    }
}

#[test]
fn a_branching_process_dies_out_as_theory_says_and_its_journal_balances() {
    let code = "fn hatch(life: ptr<function, LifecycleState>) { life.wanted = ACTIVE; }
        fn live(life: ptr<function, LifecycleState>, eidos: EidosId, head: LineageHeadRef) {
            if life.state != ACTIVE { return; }
            for (var left = rand_poisson(1.5); left > 0u; left--) { spawn_Bug(LifecycleState(), EidosId(), head_of_child(head)); }
            life.wanted = RECYCLING;
        }
        fn bury(life: LifecycleState, eidos: EidosId) { if life.state == RECYCLING { end_life(eidos); } }
        fn judge() { if count_Bug() == 0u || count_Bug() > 30u { stop(); } }";
    let more = "resources.Journal = {}
        systems = [{ name = 'live' }, { name = 'lineage_journal' }, { name = 'lifecycle_transition' }, { name = 'bury' }, { name = 'judge' }]
        metrics = { bugs = { count = 'Bug' }, births = { sum = 'Journal.births' }, deaths = { sum = 'Journal.deaths' } }";
    let model = bugs(
        &["lifecycle_transition", "lineage_journal"],
        &["LifecycleState", "EidosId", "LineageHeadRef"],
        1,
        more,
        code,
    );
    start(&model);
    let mut run =
        run_on(cpu(), &model, &Vec::from_iter((0..20_000).map(|seed| model.start(seed))), 200);
    let ends = run.measure().unwrap();
    let ends = Vec::from_iter(
        (0..20_000)
            .map(|world| ["bugs", "births", "deaths"].map(|name| ends.get(world, name).unwrap())),
    );
    assert!(run.has_ended() && ends.iter().all(|[bugs, births, deaths]| *bugs == births - deaths));
    assert_chance(ends.iter().filter(|own| own[0] == 0.0).count() as f64, 20_000.0, 0.417188);
}

#[test]
fn only_the_transitions_in_the_table_are_made() {
    let code = "fn hatch(life: ptr<function, LifecycleState>) { *life = LifecycleState(index() / 8u, index() % 8u, 0u); }";
    let model = bugs(
        &["lifecycle_transition"],
        &["LifecycleState"],
        56,
        "systems = [{ name = 'lifecycle_transition' }]",
        code,
    );
    let legal: [&[usize]; 7] =
        [&[1, 2, 4, 5], &[0, 2, 4, 5], &[0, 4, 5], &[5, 6], &[3], &[0, 4, 6], &[]];
    let mut run = start(&model);
    let [states, refusals] =
        ["state", "refusals"].map(|field| after(&mut run, 2, &format!("LifecycleState.{field}")));
    for (bug, from, to) in (0..56).map(|bug| (bug, bug / 8, bug % 8)) {
        let expected = if from == to || legal[from].contains(&to) { [to, 0] } else { [from, 1] };
        assert_eq!([states[bug] as usize, refusals[bug] as usize], expected, "from {from} to {to}");
    }
}

#[test]
fn deltas_of_looks_add_up_and_an_idle_world_sends_none() {
    let code = "struct Inside { mood: f32 }
        fn hatch(inside: ptr<function, Inside>) { inside.mood = 1.0; }
        fn live(shown: ptr<function, GenesisProjectionState>, inside: ptr<function, Inside>) {
            inside.mood += rand();
            projection_dirty(shown, Appearance(select(shown.look, rand_below(3u), tick() < 10u)));
        }";
    let model = bugs(
        &["projection_dirty"],
        &["GenesisProjectionState", "Inside"],
        50,
        "components.Inside.visibility = 'private'",
        code,
    );
    let (mut run, mut projector, mut replica) =
        (start(&model), Projector::new(Visibility::Public), Replica::default());
    for tick in 1..15 {
        let (looks, mut frame) = (after(&mut run, tick, "GenesisProjectionState.look"), None);
        run.read_worlds(|_, state| {
            projector.project_channels(&model, state, |_| true).map(|own| frame = own)
        })
        .unwrap();
        assert_eq!(frame.is_some(), tick <= 10);
        frame.iter().for_each(|frame| replica.apply(frame).unwrap());
        for (id, look) in run.ids(0, "Bug").unwrap().into_iter().zip(looks) {
            let seen = replica.get(
                ENTITIES,
                Id(id as u32, (id >> 32) as u32),
                "GenesisProjectionState.look",
            );
            assert_eq!(seen, Reading::Current(Value::U32(look as u32)));
        }
    }
}
