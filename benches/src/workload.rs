//! The rows of the table, which every way of running the benchmarks shares.

use std::time::{Duration, Instant};

use myriad::{Model, Result, Runtime, Simulation};

use crate::ecs::Ecs;
use crate::neighbours::{circles, flocking};
use crate::{Threads, compute, movement, systems, turnover, wolf_sheep};

pub(crate) const SEED: u64 = 1;
const MILLION: u32 = 1_000_000;

/// Every row.
pub const WORKLOADS: &[Workload] = &[
    Workload { ticks_per_round: 8, ..Workload::new("compute-1M", compute::SUBJECT, MILLION, 3.0) },
    Workload {
        rounds: 7,
        scaled_from: None,
        ..Workload::new("compute-16M", compute::SUBJECT, 16 * MILLION, 3.0)
    },
    Workload { ticks_per_round: 40, ..Workload::new("systems-1M", systems::SUBJECT, MILLION, 2.0) },
    Workload {
        ticks_per_round: 4,
        scaled_from: None,
        ..Workload::new("systems-16M", systems::SUBJECT, 16 * MILLION, 2.0)
    },
    Workload {
        ticks_per_round: 8,
        scaled_from: Some(16 * MILLION / 10),
        streaming: Some(Streaming { bytes_per_entity: movement::STREAMED_BYTES, target: 0.8 }),
        ..Workload::new("movement-16M", movement::SUBJECT, 16 * MILLION, 1.0)
    },
    Workload {
        // Until then, ids still lie in the order of the rows.
        warm_up_ticks: 40,
        ticks_per_round: 10,
        ..Workload::new("turnover-1M", turnover::SUBJECT, MILLION, 3.0)
    },
    Workload { rounds: 5, ..Workload::new("circles-width-100", circles::SUBJECT, MILLION, 4.0) },
    Workload { rounds: 7, ..Workload::new("flocking-1M", flocking::SUBJECT, MILLION, 4.0) },
    Workload {
        // The populations swing widely at first, and the cost of a tick with them.
        warm_up_ticks: 200,
        ticks_per_round: 10,
        plain_target: Some(2.0),
        ..Workload::new("wolf-sheep-size-1000", wolf_sheep::ONE_WORLD, MILLION, 3.0)
    },
    Workload {
        warm_up_ticks: 20,
        rounds: 5,
        ticks_per_round: 4,
        ..Workload::new("wolf-sheep-1000-worlds", wolf_sheep::MANY_WORLDS, 1000, 3.0)
    },
];

/// A model at one size, with how to time it and what it should reach.
pub struct Workload {
    /// What the table and filters call it.
    pub name: &'static str,
    subject: Subject,
    /// A number that the work is proportional to: entities, cells or worlds.
    pub size: u32,
    /// The smaller of the two sizes at which scaling is measured, unless another row covers it.
    pub scaled_from: Option<u32>,
    /// The ticks that run before any is timed.
    pub warm_up_ticks: u32,
    /// How many times each contender is timed.
    pub rounds: u32,
    /// The ticks that are timed together.
    pub ticks_per_round: u32,
    /// How many times as fast as the fastest peer ECS Myriad should be.
    pub ecs_target: f64,
    /// The same against plain Rust.
    pub plain_target: Option<f64>,
    /// For work that only streams through memory.
    pub streaming: Option<Streaming>,
}

/// What a tick moves, to compare with a plain copy.
#[derive(Clone, Copy)]
pub struct Streaming {
    /// Bytes read plus bytes written.
    pub bytes_per_entity: usize,
    /// The share of a copy's bandwidth that Myriad should reach.
    pub target: f64,
}

/// A model, as each contender starts it at a given size.
pub(crate) struct Subject {
    pub myriad: fn(&Runtime, u32) -> Result<Simulation>,
    pub peer: fn(Peer, u32) -> Box<dyn Running>,
    /// The bytes of Myriad's components, from the size and the number of entities.
    pub component_bytes: fn(u32, u64) -> u64,
}

impl Workload {
    const fn new(name: &'static str, subject: Subject, size: u32, ecs_target: f64) -> Self {
        Self {
            name,
            subject,
            size,
            scaled_from: Some(size),
            warm_up_ticks: 2,
            rounds: 11,
            ticks_per_round: 1,
            ecs_target,
            plain_target: None,
            streaming: None,
        }
    }

    /// Starts a contender and warms it up.
    pub fn start(&self, contender: Contender, threads: &Threads) -> Result<Box<dyn Running>> {
        let mut running = match contender {
            Contender::Myriad => Box::new(self.start_cold(self.size, threads)?),
            Contender::Peer(peer) => (self.subject.peer)(peer, self.size),
        };
        running.step(self.warm_up_ticks);
        Ok(running)
    }

    /// Starts Myriad at any size, and runs no tick.
    pub fn start_cold(&self, size: u32, threads: &Threads) -> Result<Simulation> {
        (self.subject.myriad)(&threads.runtime, size)
    }

    /// The bytes of Myriad's components, those of cells included.
    pub fn component_bytes(&self, size: u32, entities: u64) -> u64 {
        (self.subject.component_bytes)(size, entities)
    }
}

/// What Myriad is measured against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// `bevy_ecs`.
    Bevy,
    /// `hecs`.
    Hecs,
    /// flecs, through `flecs_ecs`.
    Flecs,
    /// Rust with no ECS.
    Plain,
}

impl Peer {
    /// Every peer, with plain Rust last.
    pub const ALL: [Self; 4] = [Self::Bevy, Self::Hecs, Self::Flecs, Self::Plain];
}

/// Starts a peer: `$in_ecs` with `$ecs` as that ECS, or else `$plain`.
macro_rules! start_peer {
    ($peer:expr, $ecs:ident => $in_ecs:expr, $plain:expr) => {
        $crate::workload::start_peer!(@among Bevy Hecs Flecs; $peer, $ecs => $in_ecs, $plain)
    };
    // Here `$herd` is each peer's herd, of any component.
    ($peer:expr, $herd:ident<_> => $start:expr) => {
        $crate::workload::start_peer!(@among BevyHerd HecsHerd FlecsHerd; $peer, $herd => $start, {
            use std::vec::Vec as $herd;
            $start
        })
    };
    (@among $bevy:ident $hecs:ident $flecs:ident; $peer:expr, $name:ident => $start:expr, $plain:expr) => {
        match $peer {
            $crate::Peer::Bevy => {
                use $crate::ecs::$bevy as $name;
                Box::new($start)
            }
            $crate::Peer::Hecs => {
                use $crate::ecs::$hecs as $name;
                Box::new($start)
            }
            $crate::Peer::Flecs => {
                use $crate::ecs::$flecs as $name;
                Box::new($start)
            }
            $crate::Peer::Plain => Box::new($plain),
        }
    };
}
pub(crate) use start_peer;

/// Myriad or a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    /// The `cpu` device under the `strict` profile.
    Myriad,
    /// One of the others.
    Peer(Peer),
}

impl Contender {
    /// Myriad, and then its peers.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Myriad].into_iter().chain(Peer::ALL.map(Self::Peer))
    }

    /// What the table and filters call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Myriad => "myriad",
            Self::Peer(Peer::Bevy) => "bevy",
            Self::Peer(Peer::Hecs) => "hecs",
            Self::Peer(Peer::Flecs) => "flecs",
            Self::Peer(Peer::Plain) => "plain",
        }
    }
}

/// A model that has started.
pub trait Running {
    /// Runs `ticks` more ticks.
    fn step(&mut self, ticks: u32);

    /// Runs `ticks` more ticks, and says how long they took.
    fn time(&mut self, ticks: u32) -> Duration {
        let began = Instant::now();
        self.step(ticks);
        began.elapsed()
    }
}

impl Running for Simulation {
    fn step(&mut self, ticks: u32) {
        Simulation::step(self, ticks).expect("a benchmark's model has no faults");
    }
}

impl<E: Ecs> Running for E {
    fn step(&mut self, ticks: u32) {
        self.run(ticks);
    }
}

/// Loads a model from `models/`.
macro_rules! local_model {
    ($name:literal) => {
        myriad::Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/models/", $name))
    };
}
pub(crate) use local_model;

/// Starts one world in Myriad, with some parameters set.
pub(crate) fn start_one(
    runtime: &Runtime,
    model: &Model,
    settings: &[(&str, u32)],
) -> Result<Simulation> {
    let mut start = model.start(SEED);
    for (name, value) in settings {
        start.parameters.set(name, value)?;
    }
    runtime.start(model, [start])
}
