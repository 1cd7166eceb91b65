//! What a digest costs when little has changed since the last.

use std::error::Error;
use std::time::Instant;

use myriad::prelude::*;

use crate::{Position, body, median};

const ENTITIES: usize = 10_000_000;
const ROUNDS: usize = 9;

pub fn print(runtime: &Runtime) -> Result<(), Box<dyn Error>> {
    let mut world = World::new(runtime)?;
    let ids = world.spawn_batch((0..ENTITIES).map(body))?;
    let [mut full, mut partial] = [Vec::new(), Vec::new()];
    let timed = |world: &mut World| {
        let began = Instant::now();
        world.digest().map(|_| began.elapsed().as_secs_f64() * 1e3)
    };
    for round in 0..ROUNDS {
        world.query::<&mut Position>().each(|position| position.0.y += 1.0)?;
        full.push(timed(&mut world)?);
        for id in &ids[round << 20..][..1024] {
            world.set(*id, Position(Vec2::ONE))?;
        }
        partial.push(timed(&mut world)?);
    }
    let [full, partial] = [full, partial].map(median);
    println!("| Entities | All changed, ms | One chunk changed, ms | Share |\n|---|---|---|---|");
    println!("| {ENTITIES} | {full:.1} | {partial:.3} | {:.2}% |", 100.0 * partial / full);
    Ok(())
}
