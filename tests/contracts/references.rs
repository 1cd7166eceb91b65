//! Ids lead to the entities that they name, or are seen to be stale; links and pairs rest on that.

use std::collections::HashMap;

use myriad::{Code, Model};
use myriad_tests::*;

/// Twelve cats and five dogs, each numbered from 0, and room for links between them.
fn pets(top: &str, systems: &str, code: &str) -> Model {
    model(
        &format!(
            r#"{top}
            kinds.Cat = {{ components = ["Pet"], count = 12, init = "number", weight = "Pet.weight" }}
            kinds.Dog = {{ components = ["Pet", "Collar"], count = 5, init = "number", weight = "Pet.number" }}
            kinds.Bond = {{ components = ["Tie"] }}
            systems = [{systems}]"#
        ),
        &format!(
            "struct Pet {{ number: u32, weight: f32, friend_: Entity, note: u32 }}
            struct Collar {{ size: u32 }}
            struct Tie {{ a: Entity, b: Entity, strength: u32 }}
            fn number(pet: ptr<function, Pet>) {{ pet.number = index(); pet.friend_ = nth_Cat((index() + 1u) % count_Cat()); }}
            fn cull(pet: Pet) {{ if pet.number == 3u {{ despawn(); spawn_Cat(Pet(77u, 0.0, Entity(), 0u)); }} }}
            {code}"
        ),
    )
}

fn notes(model: &Model, kind: &str) -> Vec<f64> {
    run(model, 1).column(0, kind, "Pet.note").unwrap()
}

const CULL: &str = "{ name = 'cull', with = ['Cat'] }";

#[test]
fn a_reference_reads_the_entity_as_it_was_before_the_system() {
    let code = "fn ask(pet: ptr<function, Pet>) { pet.note = Pet_of(Pet_of(pet.friend_).friend_).number; pet.number = 50u; }";
    assert_eq!(notes(&pets("", "{ name = 'ask' }", code), "Dog"), [2.0, 3.0, 4.0, 5.0, 6.0]);
}

#[test]
fn a_stale_id_is_not_alive_even_when_its_slot_is_used_again() {
    let code = "fn ask(pet: ptr<function, Pet>) {
        pet.note = u32(alive(pet.friend_)) + 2u * u32(has_Cat(pet.friend_)) + 4u * u32(has_Collar(id())) + 8u * u32(alive(Entity()));
    }";
    let model = pets("", &format!("{CULL}, {{ name = 'ask' }}"), code);
    assert_eq!(notes(&model, "Dog"), [7.0, 7.0, 4.0, 7.0, 7.0]);
    assert_eq!(notes(&model, "Cat")[..5], [3.0, 3.0, 0.0, 0.0, 3.0]);
}

#[test]
fn reading_through_a_stale_id_or_for_a_missing_component_is_a_fault() {
    for (systems, read) in [
        (format!("{CULL}, "), "Pet_of(pet.friend_).number"),
        (String::new(), "Collar_of(pet.friend_).size"),
    ] {
        let model = pets(
            "",
            &format!("{systems}{{ name = 'ask' }}"),
            &format!("fn ask(pet: ptr<function, Pet>) {{ pet.note = {read}; }}"),
        );
        assert_eq!(fails(&model, 1).code(), Code::StaleEntity);
    }
}

#[test]
fn random_and_weighted_picks_have_the_right_chances() {
    let picks = |pick: &str| {
        let model = pets(
            "grids.polls = { size = [200, 100], edges = 'open', components = ['Vote'] }",
            "{ name = 'weigh' }, { name = 'vote' }",
            &format!(
                "struct Vote {{ number: u32 }}
                fn weigh(pet: ptr<function, Pet>) {{ pet.weight = f32(pet.number % 3u) * 1e-12; }}
                fn vote(vote: ptr<function, Vote>) {{ let one = {pick}(); vote.number = 99u; if alive(one) {{ vote.number = Pet_of(one).number; }} }}"
            ),
        );
        let votes = run(&model, 1).column(0, "polls", "Vote.number").unwrap();
        move |number: u32| votes.iter().filter(|vote| **vote == f64::from(number)).count() as f64
    };
    let (even, by_float, by_integer) =
        (picks("random_Cat"), picks("weighted_Cat"), picks("weighted_Dog"));
    for number in 0..12 {
        assert_chance(even(number), 20_000.0, 1.0 / 12.0);
        assert_chance(by_float(number), 20_000.0, f64::from(number % 3) / 12.0);
        assert_chance(
            by_integer(number),
            20_000.0,
            if number < 5 { f64::from(number) / 10.0 } else { 0.0 },
        );
    }
    assert_eq!(picks("random_Bond")(99), 20_000.0);
}

#[test]
fn a_weighted_pick_is_the_first_whose_running_weight_passes_the_draw() {
    const ROWS: u32 = 3000;
    type Shape = (&'static str, fn(u32) -> u32);
    let shapes: [Shape; 6] = [
        ("1u", |_| 1),
        ("row * row % 97u", |row| row * row % 97),
        ("1u << (row / 300u)", |row| 1 << (row / 300)),
        ("4000u / (row + 1u)", |row| 4000 / (row + 1)),
        ("u32(row % 1000u == 999u)", |row| u32::from(row % 1000 == 999)),
        ("select(1u, 4000u, row == 1700u)", |row| if row == 1700 { 4000 } else { 1 }),
    ];
    let weights = String::from_iter(
        (0..).zip(shapes).map(|(at, (weight, _))| format!("case {at}u: {{ weight = {weight}; }}")),
    );
    // Both votes are one system's first draw, so they are the same fraction.
    let [picking, drawing] = ["Lot_of(weighted_Ticket()).row", "rand_below(params.total)"].map(|vote| {
        model(
            &format!(
                "params = {{ shape = 0, shift = 0, total = 1 }}
                kinds.Ticket = {{ components = ['Lot'], count = {ROWS}, init = 'weigh', weight = 'Lot.weight' }}
                grids.polls = {{ size = [100, 50], edges = 'open', components = ['Vote'] }}
                systems = [{{ name = 'vote' }}]"
            ),
            &format!(
                "struct Params {{ shape: u32, shift: u32, total: u32 }}
                struct Lot {{ row: u32, weight: u32 }}
                struct Vote {{ number: u32 }}
                fn weigh(lot: ptr<function, Lot>) {{
                    let row = index();
                    var weight = 0u;
                    switch params.shape {{ {weights} default: {{}} }}
                    *lot = Lot(row, weight << params.shift);
                }}
                fn vote(vote: ptr<function, Vote>) {{ vote.number = {vote}; }}"
            ),
        )
    });
    for (shape, (_, weight)) in (0..).zip(shapes) {
        let running = Vec::from_iter((0..ROWS).scan(0.0, |sum, row| {
            *sum += f64::from(weight(row));
            Some(*sum)
        }));
        // With the second, the running weights pass 2^32.
        for shift in [0.0, 20.0] {
            let settings =
                [("shape", shape.into()), ("shift", shift), ("total", running[running.len() - 1])];
            let [picks, draws] = [&picking, &drawing].map(|model| {
                let mut run = agree(devices(), model, &[start_with(model, 1, &settings)], 1);
                run.column(0, "polls", "Vote.number").unwrap()
            });
            let wanted = draws.iter().map(|draw| running.partition_point(|sum| sum <= draw) as f64);
            assert!(picks.into_iter().eq(wanted), "shape {shape}, shifted by {shift}");
        }
    }
}

#[test]
fn an_entity_sees_its_links_to_the_living() {
    let code = "fn tie(pet: Pet) { spawn_Bond(Tie(id(), pet.friend_, 100u * pet.number)); }
        fn sum(pet: ptr<function, Pet>) {
            for (var link = web_links(); web_next(&link);) { pet.note += 10000u + link.Tie.strength + Pet_of(link.other).number; }
        }";
    let systems = format!("{{ name = 'tie', with = ['Cat'] }}, {CULL}, {{ name = 'sum' }}");
    let web = |directed: bool| {
        pets(
            &format!("networks.web = {{ from = 'Tie.a', to = 'Tie.b', directed = {directed} }}"),
            &systems,
            code,
        )
    };
    assert_eq!(notes(&web(true), "Cat")[..5], [10_001.0, 10_102.0, 0.0, 0.0, 10_405.0]);
    assert_eq!(notes(&web(false), "Cat")[..5], [21_112.0, 20_102.0, 10_101.0, 0.0, 10_405.0]);
    assert_eq!(notes(&web(false), "Dog"), [0.0; 5]);
}

#[test]
fn a_claimed_entity_is_spent_once_and_knows_its_winner() {
    let code = "fn chase(pet: Pet) { claim_prey(array(nth_Cat(0u), nth_Cat(0u), nth_Cat(3u), nth_Cat(5u), id())[pet.number], pet.number); }
        fn note(pet: ptr<function, Pet>) {
            pet.note = u32(won_prey());
            if claimed_prey() { pet.note = 10u + Pet_of(winner_prey()).number; }
        }";
    let model = pets(
        "claims.prey = { on = 'Cat', priority = 'u32' }",
        &format!("{{ name = 'chase', with = ['Dog'] }}, {CULL}, {{ name = 'note' }}"),
        code,
    );
    assert_eq!(notes(&model, "Dog"), [0.0, 1.0, 0.0, 1.0, 0.0]);
    assert_eq!(notes(&model, "Cat")[..6], [11.0, 0.0, 0.0, 0.0, 0.0, 13.0]);
}

#[test]
fn a_pair_takes_each_entity_once_and_repeating_pairs_everyone() {
    let dancers = |repeat: &str| {
        let model = model(
            &format!(
                r#"pairs.dance = {{}}
                kinds.Dancer = {{ components = ["Card"], count = 60, init = "arrive" }}
                repeats.asking = {{ {repeat} }}
                systems = [{{ name = "ask", repeat = "asking" }}, {{ name = "accept", repeat = "asking" }}]
                metrics.alone = {{ count = "Card", where = "Card.partner == Entity()" }}"#
            ),
            "struct Card { number: u32, partner: Entity, theirs: u32, leads: u32 }
            fn arrive(card: ptr<function, Card>) { card.number = index() + 1u; }
            fn ask(card: Card) {
                let other = random_Dancer();
                if card.partner == Entity() && Card_of(other).partner == Entity() { pair_dance(other); }
            }
            fn accept(card: ptr<function, Card>) {
                if paired_dance() { *card = Card(card.number, partner_dance(), Card_of(partner_dance()).number, u32(won_dance())); }
            }",
        );
        let mut simulation = run(&model, 1);
        let [numbers, theirs, leads] = ["number", "theirs", "leads"]
            .map(|field| simulation.column(0, "Dancer", &format!("Card.{field}")).unwrap());
        let pairs: HashMap<u32, u32> = numbers
            .iter()
            .zip(&theirs)
            .filter(|(_, theirs)| **theirs > 0.0)
            .map(|(a, b)| (*a as u32, *b as u32))
            .collect();
        assert!(pairs.iter().all(|(a, b)| a != b && pairs[b] == *a));
        assert_eq!(2.0 * leads.iter().sum::<f64>(), pairs.len() as f64);
        pairs.len()
    };
    assert!((20..60).contains(&dancers("times = 1")));
    assert_eq!(dancers("until = 'metric_alone() == 0'"), 60);
}

#[test]
fn deposits_reach_entities_of_any_kind_across_barriers() {
    let give = "fn give(pet: Pet) {
        if alive(pet.friend_) { add_Pet(pet.friend_, Pet(0u, 0.25, Entity(), 1u)); }
        add_Pet(nth_Dog(0u), Pet(0u, 0.0, Entity(), 100u));
    }";
    let model = pets(
        "deposits.Pet.resolution = 0.125",
        &format!("{{ name = 'give' }}, {CULL}, {{ name = 'again', function = 'give' }}"),
        give,
    );
    assert_eq!(
        (notes(&model, "Dog")[0], &notes(&model, "Cat")[..7]),
        (3400.0, &[2.0, 4.0, 4.0, 0.0, 3.0, 4.0, 2.0][..])
    );
    assert_eq!(run(&model, 1).column(0, "Cat", "Pet.weight").unwrap()[1], 1.0);
    let careless = "fn give(pet: Pet) { add_Collar(pet.friend_, Collar(1u)); }";
    assert_eq!(fails(&pets("", "{ name = 'give' }", careless), 1).code(), Code::StaleEntity);
}

#[test]
fn a_look_up_on_a_clock_finds_rows_that_have_been_sorted_and_replaced_since_its_last_pulse() {
    let model = model(
        "grids.land = { size = [6, 6], edges = 'wrap', position = 'Body.cell', sort_every = 3 }
         kinds.Hare = { components = ['Body'], count = 40, init = 'found' }
         kinds.Stone = { components = ['Mass'], count = 2 }
         clocks = { slow.every = 4, slower.every = 6 }
         systems = [{ name = 'weigh' }, { name = 'copy', clock = 'slow' }, { name = 'hop' },
                    { name = 'again', function = 'copy', clock = 'slower' }]
         metrics.misled = { sum = 'Body.misled' }
         metrics.looks = { sum = 'Body.looks' }",
        "struct Body { cell: vec2i, own: Entity, looks: u32, misled: u32 }
         struct Mass { grams: u32 }
         fn found(body: ptr<function, Body>) { body.cell = land_random_cell(); }
         fn weigh(body: ptr<function, Body>) { body.own = id(); body.misled += Mass_of(nth_Stone(1u)).grams; }
         fn copy(body: ptr<function, Body>) {
             let other = random_Hare();
             let seen = Body_of(other).own;
             body.looks += 1u;
             body.misled += u32(seen != other && seen != Entity());
         }
         fn hop(body: ptr<function, Body>) {
             body.cell = land_random_cell();
             if rand() < 0.2 { despawn(); spawn_Hare(Body(body.cell, Entity(), body.looks, body.misled)); }
         }",
    );
    let mut run = run(&model, 25);
    assert_eq!([metric(&mut run, "looks"), metric(&mut run, "misled")], [40.0 * (7.0 + 5.0), 0.0]);
}

#[test]
fn links_that_never_change_are_followed_as_their_ends_die_and_others_are_born() {
    let model = model(
        "networks.web = { from = 'Tie.a', to = 'Tie.b' }
         kinds.Person = { components = ['Friends'], count = 30 }
         kinds.Bond = { components = ['Tie'], count = 60, init = 'connect' }
         systems = [{ name = 'count' }, { name = 'turn_over' }]
         metrics.friends = { sum = 'Friends.seen' }",
        "struct Friends { seen: u32 }
         struct Tie { a: Entity, b: Entity }
         fn connect(tie: ptr<function, Tie>) { *tie = Tie(random_Person(), random_Person()); }
         fn count(own: ptr<function, Friends>) { for (var link = web_links(); web_next(&link);) { own.seen += 1u; } }
         fn turn_over(own: Friends) {
             if rand() < 0.03 { despawn(); }
             if rand() < 0.05 * f32(tick() % 4u) { spawn_Person(Friends()); }
         }",
    );
    agree(devices(), &model, &[1, 2, 3].map(|seed| model.start(seed)), 30);
    let mut whole = run(&model, 30);
    let expected = whole.digests().unwrap();
    assert!(metric(&mut whole, "friends") > 100.0);
    let mut parted = run_on(cpu(), &model, &[model.start(1)], 20);
    parted.rewind(7).and_then(|()| parted.step(23)).unwrap();
    assert_eq!(parted.digests().unwrap(), expected);
}
