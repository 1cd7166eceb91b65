//! Times cold and incremental compiles of wide, deep and high-fan-out graphs. The adapter does next
//! to nothing, so these are the kernel's own costs, and real fragments only widen the gap.

use std::hint::black_box;
use std::time::{Duration, Instant};

use myriad_recipe::{Adapter, Arity, Audience, Compiler, Diagnostic, Diagnostics, Edge, Graph};
use myriad_recipe::{Kind, Limits, Member, Node, Plan, Recipe, Registry, Request, Type, Unit};

const SIZES: [usize; 4] = [100, 1_000, 10_000, 100_000];

/// The node that feeds a given one.
type Shape = fn(usize) -> Option<usize>;

const SHAPES: [(&str, Shape); 3] = [
    ("wide", |at| (at % 4 != 0).then(|| at - 1)),
    ("deep", |at| at.checked_sub(1)),
    ("fan-out", |at| (at > 0).then_some(0)),
];

struct Sum;

impl Adapter for Sum {
    type Fragment = Vec<u8>;
    type Output = ();

    fn identity(&self) -> (&str, u32) {
        ("sum", 1)
    }

    fn compile(&self, unit: Unit<Vec<u8>>) -> Result<Vec<u8>, Diagnostic> {
        let own = unit.parameter("amount").and_then(|amount| amount.as_number()).unwrap();
        let sources = unit.inputs("source").map(|(_, _, bytes)| bytes[..].try_into().unwrap());
        Ok((own + sources.map(f64::from_le_bytes).sum::<f64>()).to_le_bytes().into())
    }

    fn link(&self, _: &Plan<Vec<u8>>) -> Result<(), Diagnostics> {
        Ok(())
    }
}

fn id(at: usize) -> String {
    format!("n{at}")
}

fn recipe(size: usize, shape: Shape) -> Recipe {
    let edge = |to| {
        let from = Member::new(id(shape(to)?), "sum");
        Some(Edge { from, to: Member::new(id(to), "source") })
    };
    Recipe {
        schema: "sums".into(),
        version: 1,
        nodes: (0..size).map(|at| Node::new(id(at), "add").with("amount", 1.0)).collect(),
        edges: (0..size).filter_map(edge).collect(),
        ..Recipe::default()
    }
}

/// What the work returns is dropped once the clock has stopped.
fn median_milliseconds<T>(mut work: impl FnMut(f64) -> T) -> f64 {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || start.elapsed() < Duration::from_millis(200) {
        let round = Instant::now();
        let made = black_box(work(times.len() as f64 + 2.0));
        times.push(round.elapsed());
        drop(made);
    }
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn main() -> Result<(), Diagnostics> {
    let add = Kind::new("add")
        .parameter("amount", Type::Number(-1e9..=1e9))
        .input("source", "number", Arity::Optional)
        .output("sum", "number");
    let registry = Registry::new("sums", 1, [add], [])?;
    let check = |recipe: &Recipe| Graph::check(recipe, &registry, &Limits::default()).unwrap();
    let request = Request::new(Audience::Private);

    println!(
        "| Shape | Nodes | Cold, ms | µs a node | Edit, ms | Rebuilt | Speed-up | Whole, ms |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for (name, shape) in SHAPES {
        for size in SIZES {
            let mut recipe = recipe(size, shape);
            let cold = median_milliseconds(|_| {
                let mut compiler = Compiler::new(Sum);
                compiler.compile(&check(&recipe), &request).unwrap();
                compiler
            });

            let (mut graph, mut compiler) = (check(&recipe), Compiler::new(Sum));
            compiler.compile(&graph, &request)?;
            let edited = size - 4;
            let edit = median_milliseconds(|amount| {
                graph = graph.with_parameter(&id(edited), "amount", amount).unwrap();
                compiler.compile(&graph, &request).unwrap()
            });
            let rebuilt = compiler.evidence(Audience::Private).unwrap().built;

            let whole = median_milliseconds(|amount| {
                recipe.nodes[edited].parameters.insert("amount".into(), (-amount).into());
                compiler.compile(&check(&recipe), &request).unwrap()
            });
            let (each, gain) = (cold * 1e3 / size as f64, cold / edit);
            print!("| {name} | {size} | {cold:.2} | {each:.1} | {edit:.3} | {rebuilt} ");
            println!("| {gain:.0}x | {whole:.2} |");
        }
    }
    Ok(())
}
