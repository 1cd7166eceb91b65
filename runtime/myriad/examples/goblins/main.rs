//! One frame of a dungeon, with Rust and WGSL systems, observers, and an immediate system.
//!
//! `cargo run -p myriad-ecs --example goblins -- [--wgsl] [--defer] [--trace FILE]`

mod frame;

use myriad::trace::{TraceWriter, Tracer};
use myriad::{Options, Runtime};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let place = |flag: &str| arguments.iter().position(|argument| argument == flag);
    let style =
        frame::Style { is_wgsl: place("--wgsl").is_some(), defers: place("--defer").is_some() };

    let (log, tracer) = (frame::Log::default(), Tracer::default());
    let mut world = frame::world(&Runtime::open(&Options::default())?, style, &log)?;
    world.trace(Some(tracer.clone()));
    world.step(1)?;

    println!("{}\n{}", world.explain()?, world.stats()?);
    println!("observed: {}", log.lock().expect("no observer panics").join(", "));
    println!("digest {}", world.digest()?);
    if let Some(path) = place("--trace").and_then(|at| arguments.get(at + 1)) {
        let mut file = TraceWriter::new(std::fs::File::create_new(path)?)?;
        file.write(&tracer)?;
        file.finish()?;
    }
    Ok(())
}
