//! Each part, alone in a model such as a user would write, gives its known answer.

use myriad::{Model, Simulation};
use myriad_tests::*;

/// `count` of the kind `Bug`, which `hatch` founds and `live` runs on.
pub fn bugs(parts: &[&str], components: &[&str], count: u32, more: &str, code: &str) -> Model {
    let manifest = format!(
        "include = {parts:?}
         kinds.Bug = {{ components = {components:?}, count = {count}, init = 'hatch' }}
         {}\n{more}",
        if more.contains("systems") { "" } else { "systems = [{ name = 'live' }]" }
    );
    model(&manifest, code)
}

pub fn column(run: &mut Simulation, field: &str) -> Vec<f64> {
    run.column(0, "Bug", field).unwrap()
}

/// Checks a few ticks on every device, and starts afresh on the CPU.
pub fn start(model: &Model) -> Simulation {
    agree(fast_devices(), model, &[model.start(1)], 3);
    run_on(cpu(), model, &[model.start(1)], 0)
}

pub fn after(run: &mut Simulation, tick: u32, field: &str) -> Vec<f64> {
    run.step(tick - run.tick()).unwrap();
    column(run, field)
}

pub fn mean(values: &[f64]) -> f64 {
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
