//! As `parts`, for those of heredity, roles, culture, lives and looks.

use myriad::Visibility;
use myriad::projection::{ENTITIES, Id, Projector, Reading, Replica, Value};
use myriad_tests::*;

use crate::parts::{after, bugs, column, mean, start};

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
