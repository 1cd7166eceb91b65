//! Over seeded random recipes and edits: order does not matter, incremental equals cold, and what
//! is hidden from an audience changes nothing that it can observe.

use fastrand::Rng;
use myriad_recipe::*;

use crate::support::*;

const SEEDS: u64 = 40;

fn shuffled(recipe: &Recipe, rng: &mut Rng) -> Recipe {
    let mut shuffled = recipe.clone();
    rng.shuffle(&mut shuffled.nodes);
    rng.shuffle(&mut shuffled.edges);
    rng.shuffle(&mut shuffled.interface);
    rng.shuffle(&mut shuffled.constraints);
    shuffled
}

/// Edits the recipe and its graph alike, the graph by the path that checks only the edit.
fn set(recipe: &mut Recipe, graph: &mut Graph, at: usize, key: &str, value: Value) {
    *graph = graph.with_parameter(&recipe.nodes[at].id, key, value.clone()).unwrap();
    recipe.nodes[at].parameters.insert(key.into(), value);
}

#[test]
fn shuffled_input_gives_the_same_digests_and_canonical_form() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let recipe = random_recipe(rng);
        let (graph, other) = (check(&recipe).unwrap(), check(&shuffled(&recipe, rng)).unwrap());
        for audience in Audience::ALL {
            let (view, other) = (graph.view(audience), other.view(audience));
            assert_eq!(view.digest(), other.digest(), "seed {seed}");
            assert_eq!(view.to_string(), other.to_string(), "seed {seed}");
        }
        let read_back = read(&graph.whole().to_string()).unwrap();
        assert_eq!(read_back.whole().digest(), graph.whole().digest(), "seed {seed}");
    }
}

#[test]
fn shuffled_mistakes_give_the_same_sorted_diagnostics() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut recipe = random_recipe(rng);
        for _ in 0..4 {
            let [at, other] = [(); 2].map(|()| rng.usize(..recipe.nodes.len()));
            let (id, other) = (recipe.nodes[at].id.clone(), recipe.nodes[other].id.clone());
            recipe.nodes[at]
                .parameters
                .insert(rng.choice(["pan", "pam"]).unwrap().into(), 1.into());
            recipe.edges.extend([edge(&id, &other), edge(&other, &id), edge("nobody", &id)]);
        }
        let found = check(&recipe).unwrap_err();
        assert_eq!(found, check(&shuffled(&recipe, rng)).unwrap_err(), "seed {seed}");
        assert!(found.is_sorted_by_key(|each| (each.code.as_str(), each.path.clone())));
        assert!(found.iter().any(|each| each.code == Code::Cycle), "seed {seed}");
    }
}

#[test]
fn incremental_and_parallel_equals_cold_and_sequential() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let (mut reused, mut failures) = (0, 0);
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let mut recipe = random_recipe(rng);
        let (mut graph, mut warm) = (check(&recipe).unwrap(), compiler());
        for _ in 0..20 {
            let at = rng.usize(..recipe.nodes.len());
            let audience = rng.choice(Audience::ALL).unwrap();
            let edits = [("level", 7.into()), ("wave", "square".into()), ("seed", 5.into())];
            let mut must_mend = false;
            match rng.u8(..8) {
                0 => {
                    insert_node(&mut recipe, audience, rng);
                    graph = check(&recipe).unwrap();
                }
                1 if recipe.nodes.len() > 1 => {
                    remove_node(&mut recipe, at);
                    graph = check(&recipe).unwrap();
                }
                2 => {
                    set(&mut recipe, &mut graph, at, "level", BROKEN.into());
                    must_mend = true;
                }
                _ => {
                    let (key, value) = rng.choice(edits).unwrap();
                    set(&mut recipe, &mut graph, at, key, value);
                }
            }
            let sequential = Request { is_parallel: false, ..Request::new(audience) };
            let cold = compiler().compile(&check(&recipe).unwrap(), &sequential);
            let incremental = pool.install(|| warm.compile(&graph, &Request::new(audience)));
            let [cold, incremental] = [cold, incremental]
                .map(|result| result.map(|made| (made.plan.digest(), made.plan.to_bytes())));
            assert!(cold == incremental, "seed {seed}");
            reused += warm.evidence(audience).unwrap().reused;
            failures += usize::from(cold.is_err());
            if must_mend {
                set(&mut recipe, &mut graph, at, "level", 3.into());
            }
        }
    }
    assert!(reused > 10_000 && failures > 20, "{reused} reused, {failures} failures");
}

/// Changes only what `audience` may not see.
fn edit_in_secret(recipe: &mut Recipe, graph: &mut Graph, audience: Audience, rng: &mut Rng) {
    let at = rng.usize(..recipe.nodes.len());
    let is_hidden = recipe.nodes[at].audience > audience;
    match rng.u8(..5) {
        0 => insert_node(recipe, Audience::Private, rng),
        1 if is_hidden && recipe.nodes.len() > 1 => remove_node(recipe, at),
        2 if is_hidden => return set(recipe, graph, at, "level", BROKEN.into()),
        3 if audience == Audience::Public => return set(recipe, graph, at, "label", "psst".into()),
        _ => return set(recipe, graph, at, "seed", rng.i32(1..100).into()),
    }
    *graph = check(recipe).unwrap();
}

#[test]
fn hidden_changes_leave_an_audiences_bytes_and_cache_behaviour_unchanged() {
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let audience = Audience::ALL[seed as usize % 2];
        let mut plain = random_recipe(rng);
        plain.nodes.push(tone("seen"));
        let mut plain_graph = check(&plain).unwrap();
        let (mut secret, mut secret_graph) = (plain.clone(), plain_graph.clone());
        let (mut plain_compiler, mut secret_compiler) = (compiler(), compiler());
        for round in 0..12 {
            edit_in_secret(&mut secret, &mut secret_graph, audience, rng);
            if rng.bool() {
                let seen = plain.nodes.iter().filter(|node| node.audience <= audience);
                let id = rng.choice(seen.collect::<Vec<_>>()).unwrap().id.clone();
                for (recipe, graph) in
                    [(&mut plain, &mut plain_graph), (&mut secret, &mut secret_graph)]
                {
                    let at = recipe.nodes.iter().position(|node| node.id == id).unwrap();
                    set(recipe, graph, at, "level", round.into());
                }
            }
            // The owner's own compiles, which may fail, must neither warm nor evict anything.
            _ = secret_compiler.compile(&secret_graph, &Request::new(Audience::Private));
            secret_compiler.adapter().take_calls();

            let observe = |compiler: &mut Compiler<Mixer>, graph: &Graph| {
                let made = compiler.compile(graph, &Request::new(audience)).unwrap();
                let evidence = compiler.evidence(audience).unwrap().without_times();
                let text = graph.view(audience).to_string();
                (made.plan.to_bytes(), text, evidence, compiler.adapter().take_calls())
            };
            let expected = observe(&mut plain_compiler, &plain_graph);
            assert!(observe(&mut secret_compiler, &secret_graph) == expected, "seed {seed}");
        }
        assert_ne!(plain_graph.whole().digest(), secret_graph.whole().digest(), "seed {seed}");
    }
}

#[test]
fn a_damaged_file_is_read_or_refused_at_a_place_within_it() {
    let rng = &mut Rng::with_seed(1);
    let pieces =
        ["[", "]", ".", "\"", "=", "\n", "\r", "{", "nan", "1e999", "é", "-", "9", "#", ""];
    let mut refused = 0;
    for _ in 0..3000 {
        let mut text = SAMPLE.to_owned();
        let start = text.floor_char_boundary(rng.usize(..text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..8));
        text.replace_range(start..end, rng.choice(pieces).unwrap());
        let Err(found) = read(&text) else { continue };
        refused += 1;
        for Diagnostic { help, span, .. } in found.iter() {
            assert!(!help.is_empty() && span.iter().all(|span| span.end <= text.len()), "{text}");
        }
    }
    assert!(refused > 1000);
}
