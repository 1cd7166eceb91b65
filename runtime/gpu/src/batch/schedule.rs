//! The order in which a leg's steps are submitted.
//!
//! A *circuit* is one way through the steps of a lease, with a fixed number of rounds of each loop.
//! It is cut into *laps* after each round, so that (lap, step) only ever rises, and can serve as
//! the time. A world sleeps through the rounds that it does not need. One that needs more goes on
//! with its tick in the next circuit.

use std::ops::Range;

use crate::program::Program;
use crate::storage::Clock;

pub struct Lap {
    pub steps: Range<usize>,
    /// Those of them that are left out.
    pub idle: Vec<usize>,
    pub clock: Clock,
}

pub struct Schedule {
    /// The steps of the lease.
    pub steps: Range<usize>,
    pub laps: Vec<Lap>,
    pub circuits: u32,
    /// How many columns of the log it fills.
    pub entries: u32,
    pub keeps_events: bool,
}

impl Schedule {
    /// One circuit, with so many rounds of each of the program's loops.
    pub fn new(program: &Program, steps: Range<usize>, rounds: &[u32], keeps_events: bool) -> Self {
        let loops =
            program.loops.iter().zip(rounds).filter(|(body, _)| steps.contains(&body.start));
        let laps_per_circuit = loops.clone().map(|(_, rounds)| rounds).sum::<u32>() + 1;
        let (mut laps, mut entries) = (Vec::new(), 0u32);
        let mut add_lap = |steps: Range<usize>, next_round, after_loop| {
            let first_entry = program.first_entry(steps.start);
            let clock = Clock {
                lap: laps.len() as u32,
                circuit: 0,
                laps_per_circuit,
                log_origin: entries.wrapping_sub(first_entry),
                next_round,
                after_loop,
                keeps_events: keeps_events.into(),
            };
            entries += program.first_entry(steps.end) - first_entry;
            laps.push(Lap { steps, idle: Vec::new(), clock });
        };
        let (mut next_step, mut first_round) = (steps.start, 0);
        for (body, rounds) in loops {
            let after_loop = first_round + rounds;
            for next_lap in first_round + 1..=after_loop {
                let is_last = next_lap == after_loop;
                let next_round = if is_last { first_round + laps_per_circuit } else { next_lap };
                add_lap(next_step..body.end, next_round, after_loop);
                next_step = body.start;
            }
            (next_step, first_round) = (body.end, after_loop);
        }
        add_lap(next_step..steps.end, 0, 0);
        Self { steps, laps, circuits: 1, entries, keeps_events }
    }

    /// So many of this one circuit.
    pub fn repeated(self, circuits: u32) -> Self {
        let later = |circuit: u32, lap: &Lap| {
            let (clock, laps) = (lap.clock, circuit * lap.clock.laps_per_circuit);
            let clock = Clock {
                lap: clock.lap + laps,
                circuit,
                log_origin: clock.log_origin.wrapping_add(circuit * self.entries),
                next_round: clock.next_round + laps,
                after_loop: clock.after_loop + laps,
                ..clock
            };
            Lap { steps: lap.steps.clone(), idle: Vec::new(), clock }
        };
        let circuit = |circuit| self.laps.iter().map(move |lap| later(circuit, lap));
        let laps = (0..circuits).flat_map(circuit).collect();
        Self { laps, circuits, entries: circuits * self.entries, ..self }
    }

    pub fn laps_per_circuit(&self) -> u32 {
        self.laps.len() as u32 / self.circuits
    }

    /// The first lap that has this step.
    pub fn lap_with(&self, step: usize) -> u32 {
        self.laps.iter().take_while(|lap| !lap.steps.contains(&step)).count() as u32
    }
}
