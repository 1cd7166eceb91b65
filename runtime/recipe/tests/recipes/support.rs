//! A small registry, an adapter for it, and random recipes.

use std::sync::Mutex;

use fastrand::Rng;
use myriad_recipe::*;

pub const SAMPLE: &str = include_str!("../fixtures/mixer.recipe.toml");

/// A node with this level does not compile.
pub const BROKEN: f64 = 99.0;
/// A node with this level cancels the compile.
pub const CANCELS: f64 = 98.0;
/// A node with this level compiles, but the plan does not link.
pub const UNLINKABLE: f64 = 97.0;

pub fn kinds() -> [Kind; 2] {
    let tone = Kind::new("tone")
        .parameter("level", Type::Number(0.0..=100.0))
        .optional("pan", Type::Vector(2, -1.0..=1.0), [0.0, 0.0])
        .optional("wave", Type::Choice(&["sine", "square"]), "sine")
        .optional("muted", Type::Bool, false)
        .parameter_for(Audience::Refinement, "label", Type::Text, Some("".into()))
        .parameter_for(Audience::Private, "seed", Type::Integer(-100..=100), Some(0.into()))
        .input("others", "sound", Arity::Any)
        .output("signal", "sound")
        .output("echo", "sound")
        .output("beat", "clock");
    let mix = Kind::new("mix")
        .optional("level", Type::Number(0.0..=100.0), 1)
        .input("main", "sound", Arity::One)
        .input("others", "sound", Arity::Any)
        .output("signal", "sound");
    [tone, mix]
}

pub fn registry() -> Registry {
    Registry::new("mixer", 3, kinds(), []).unwrap()
}

pub fn read(text: &str) -> Result<Graph, Diagnostics> {
    Graph::from_toml(text, &registry(), &Limits::default())
}

pub fn check(recipe: &Recipe) -> Result<Graph, Diagnostics> {
    Graph::check(recipe, &registry(), &Limits::default())
}

/// The sample, with one piece of its text replaced.
pub fn sample_with(old: &str, new: &str) -> String {
    assert!(SAMPLE.contains(old), "{old}");
    SAMPLE.replacen(old, new, 1)
}

/// Hashes all that it is shown but `wave`, which so changes a node and not its fragment.
#[derive(Default)]
pub struct Mixer {
    pub version: u32,
    pub cancellation: Cancellation,
    calls: Mutex<Vec<String>>,
}

impl Mixer {
    pub fn of_version(version: u32) -> Self {
        Self { version, ..Self::default() }
    }

    /// The nodes that it has been asked to compile since the last call, by id.
    pub fn take_calls(&self) -> Vec<String> {
        let mut calls = std::mem::take(&mut *self.calls.lock().unwrap());
        calls.sort();
        calls
    }
}

impl Adapter for Mixer {
    type Fragment = String;
    type Output = usize;

    fn identity(&self) -> (&str, u32) {
        ("mixer", self.version)
    }

    fn compile(&self, unit: Unit<String>) -> Result<String, Diagnostic> {
        self.calls.lock().unwrap().push(unit.id().into());
        match unit.parameter("level").and_then(Value::as_number) {
            Some(BROKEN) => return Err(unit.refusal("level", "this is too loud")),
            Some(CANCELS) => self.cancellation.cancel(),
            _ => {}
        }
        let parameters: Vec<_> = unit.parameters().filter(|(name, _)| *name != "wave").collect();
        let inputs: Vec<_> = unit.inputs("main").chain(unit.inputs("others")).collect();
        Ok(Encoder::new(&format!("{parameters:?} {inputs:?}")).finish().to_string())
    }

    fn link(&self, plan: &Plan<String>) -> Result<usize, Diagnostics> {
        if plan.view().nodes().any(|node| node.parameter("level") == Some(&UNLINKABLE.into())) {
            return Err(Diagnostic::new(Code::Adapter, "nodes", "this does not link").into());
        }
        Ok(plan.fragments().count())
    }
}

pub fn compiler() -> Compiler<Mixer> {
    Compiler::new(Mixer::default())
}

pub fn tone(id: impl Into<String>) -> Node {
    Node::new(id, "tone").with("level", 1)
}

pub fn edge(from: &str, to: &str) -> Edge {
    Edge { from: Member::new(from, "signal"), to: Member::new(to, "others") }
}

pub fn recipe(nodes: impl IntoIterator<Item = Node>, edges: Vec<Edge>) -> Recipe {
    let nodes = nodes.into_iter().collect();
    Recipe { schema: "mixer".into(), version: 3, nodes, edges, ..Recipe::default() }
}

/// `n0` feeds `n1`, which feeds `n2`, and so on.
pub fn chain(length: usize) -> Recipe {
    let edges = (1..length).map(|at| edge(&format!("n{}", at - 1), &format!("n{at}")));
    recipe((0..length).map(|at| tone(format!("n{at}"))), edges.collect())
}

/// Up to three blocks of nodes, whose ids say nothing of their order along the edges.
pub fn random_recipe(rng: &mut Rng) -> Recipe {
    let mut made = recipe([], Vec::new());
    for _ in 0..rng.usize(1..150) {
        let audience = rng.choice(Audience::ALL).unwrap();
        insert_node(&mut made, audience, rng);
    }
    for (at, node) in made.nodes.iter().enumerate().take(4) {
        let from = Member::new(&node.id, "echo");
        made.interface.push(Export { name: format!("e{at}"), port_type: "sound".into(), from });
        made.constraints.push(Constraint::Count { kind: "mix".into(), least: 0, most: at as u32 });
    }
    made
}

/// Edges only ever lead to later nodes of the list, so there is no cycle.
pub fn insert_node(recipe: &mut Recipe, audience: Audience, rng: &mut Rng) {
    let node = Node { audience, ..tone(format!("n{:x}", rng.u64(..))) };
    let at = rng.usize(..=recipe.nodes.len());
    for other in rng.choose_multiple(0..recipe.nodes.len(), 2) {
        let id = &recipe.nodes[other].id;
        recipe.edges.push(if other < at { edge(id, &node.id) } else { edge(&node.id, id) });
    }
    recipe.nodes.insert(at, node.with("level", rng.i32(0..50)));
}

pub fn remove_node(recipe: &mut Recipe, at: usize) {
    let id = recipe.nodes.remove(at).id;
    recipe.edges.retain(|edge| edge.from.node != id && edge.to.node != id);
    recipe.interface.retain(|export| export.from.node != id);
}
