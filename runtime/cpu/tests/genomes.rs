//! Many columns of another entity are read as the reference reads them, whether they come from
//! their columns or from a copy that is kept row by row.

mod common;

use std::sync::Arc;

use common::Lockstep;
use common::models::{compare, found};
use myriad_world::Model;
use myriad_world::executor::{Lease, Room, Status};

const MANIFEST: &str = r#"
    params = { founders = 70 }
    systems = [{ name = "breed" }, { name = "look" }, { name = "edit" }]
    kinds.Beast = { components = ["Genome", "Body", "Marks"], count = "founders", init = "found" }
"#;

/// Neither width is a multiple of four, and only `Genome` starts a record.
fn beasts(edit: &str) -> Model {
    let code = format!(
        "struct Params {{ founders: u32 }}
        struct Genome {{ loci: array<u32, 19> }}
        struct Body {{ sum: u32 }}
        struct Marks {{ loci: array<u32, 17> }}
        fn found(genome: ptr<function, Genome>, marks: ptr<function, Marks>) {{
            for (var at = 0u; at < 19u; at++) {{ genome.loci[at] = rand_u32(); }}
            for (var at = 0u; at < 17u; at++) {{ marks.loci[at] = rand_u32(); }}
        }}
        fn breed(own: Genome, marks: Marks) {{
            var genome = own;
            if rand() < 0.7 {{ genome = Genome_of(random_Beast()); }}
            genome.loci[rand_below(19u)] ^= rand_u32();
            let swing = select(0.1, 0.5, tick() % 6u < 3u);
            if rand() < swing {{ spawn_Beast(genome, Body(), marks); }}
            if rand() < 0.6 - swing {{ despawn(); }}
        }}
        fn look(body: ptr<function, Body>) {{
            let marks = Marks_of(random_Beast());
            body.sum += marks.loci[rand_below(17u)];
        }}
        {edit}"
    );
    Model::from_text(MANIFEST, &code).unwrap()
}

const AGEING: &str = "fn edit(body: ptr<function, Body>) { body.sum++; }";

#[test]
fn genomes_that_never_change_follow_births_and_deaths() {
    let worlds = [0.0, 1.0, 70.0, 1500.0].map(|founders| [("founders", founders)]);
    compare(&beasts(AGEING), &worlds.each_ref().map(|world| &world[..]), 14);
    compare(&beasts(AGEING), &[&[("founders", 20_000.0)]], 4);
}

#[test]
fn a_change_to_one_locus_is_seen() {
    compare(&beasts("fn edit(genome: ptr<function, Genome>) { genome.loci[18]++; }"), &[&[]], 8);
}

#[test]
fn a_run_that_only_counts_births_sees_the_present_genomes() {
    let manifest = "systems = [{ name = 'breed' }, { name = 'look' }]
        kinds.Beast = { components = ['Genome'], count = 100, init = 'found' }";
    // `age` changes, so only the counting run of `breed` reads nothing but the fixed columns.
    let code = "struct Genome { loci: array<u32, 16>, age: u32 }
        fn found(own: ptr<function, Genome>) {
            for (var at = 0u; at < 16u; at++) { own.loci[at] = rand_u32(); }
        }
        fn breed(own: Genome) {
            let mate = Genome_of(random_Beast());
            for (var left = mate.loci[rand_below(16u)] % 3u; left > 0u; left--) { spawn_Beast(mate); }
            despawn();
        }
        fn look(own: ptr<function, Genome>) {
            let other = Genome_of(random_Beast());
            own.age += other.loci[rand_below(16u)];
        }";
    compare(&Model::from_text(manifest, code).unwrap(), &[&[]], 3);
}

#[test]
fn a_loaded_state_may_give_the_same_ids_other_genomes() {
    let model = beasts(AGEING);
    let mut authority = found(&model, Arc::new(Lockstep), &[&[]]);
    authority.advance(1, true).unwrap();
    let saved = authority.state(0).unwrap().into_owned();
    let (tables, queues) = (authority.plan().tables.len(), authority.plan().queues.len());
    let room = Room { rows: vec![4096; tables], records: vec![0; queues], free: 4096 };
    let executor = authority.executor().unwrap();
    executor.grow(&[(0, room)]).unwrap();
    let [first, second] = [0, 1].map(|flipped: u32| {
        let mut state = saved.clone();
        let beasts = state.tables.iter_mut().max_by_key(|columns| columns.len()).unwrap();
        for column in &mut beasts[2..] {
            column.to_mut().iter_mut().for_each(|word| *word ^= flipped);
        }
        executor.load(0, &state).unwrap();
        let report = executor.run(Lease::Ticks { until: 2, measured: false }).unwrap().remove(0);
        assert_eq!(report.status, Status::Finished);
        executor.read(0..1).unwrap().remove(0).into_owned()
    });
    assert!(first != second);
}
