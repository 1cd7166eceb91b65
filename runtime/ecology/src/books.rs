//! What the steward enters in a world's ledger.

use myriad::ecs::{Entity, Record, World};
use myriad::ledger::{ContentId, Draft, Fact, Key, Ledger, Standing};
use myriad::{Code, Error, Result};
use serde::{Deserialize, Serialize};

const EVENTS: &str = "events";
const GENOMES: &str = "genomes";
const SOUL_SEEDS: &str = "soul seeds";
const TRIALS: &str = "trials";

/// Something that has happened in evolution. A strain goes by the serial of its soul seed, and a
/// genome by its reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each field is what its name says")]
pub enum Event {
    /// A strain is among the first.
    Founding { seed: u32, genome: u32 },
    /// A candidate could not be compiled until it was changed.
    Repair { candidate: u32 },
    /// A candidate could not be compiled, or its trial had a fault.
    Failure { candidate: u32, why: String },
    /// A candidate's trial ran past its budget.
    Timeout { candidate: u32 },
    /// A candidate has entered the archive.
    Admission { candidate: u32, cell: [u32; 2], score: f32, evaluator: u32 },
    /// An elite has been displaced.
    Pruning { cell: [u32; 2] },
    /// A strain's newborn may now have another genome, which descends from `parent`.
    Activation { seed: u32, genome: u32, parent: u32 },
    /// That genome did not spread, and the strain has the one before it again.
    Rollback { seed: u32, from: u32, to: u32 },
    /// A strain has too few members awake to evolve.
    Dormancy { seed: u32 },
    /// It has enough again.
    Reactivation { seed: u32 },
    /// It has no members.
    Extinction { seed: u32 },
    /// It has stayed so for an epoch.
    Archiving { seed: u32 },
    /// Its soul seed is spent.
    Disposal { seed: u32 },
    /// A new strain takes its place.
    Recycling { seed: u32, genome: u32 },
    /// So many organisms gain the role of scout, and so many lose it.
    Roles { recognised: u32, released: u32 },
}

impl Event {
    /// Its name in the ledger, such as `rollback`.
    pub fn name(&self) -> String {
        self.fields()
            .remove("event")
            .and_then(|name| name.as_str().map(Into::into))
            .unwrap_or_default()
    }

    pub(crate) fn fields(&self) -> serde_json::Map<String, serde_json::Value> {
        serde_json::to_string(self)
            .and_then(|text| serde_json::from_str(&text))
            .expect("it is plain data")
    }
}

/// One event, as the ledger has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// How many ticks had run.
    pub tick: u32,
    /// The sequence number of the commit that recorded it.
    pub receipt: u32,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// Every event of a world, in order.
pub fn history(world: &World) -> Result<Vec<Entry>> {
    latest(world, u64::MAX)
}

pub(crate) fn latest(world: &World, most: u64) -> Result<Vec<Entry>> {
    let ledger = world.ledger()?;
    let count = ledger.count(EVENTS, Standing::Actual);
    let entry = |number| {
        serde_json::from_slice(ledger.fact(EVENTS, Standing::Actual, number).unwrap_or_default())
            .map_err(|error| {
                Error::new(
                    Code::LedgerMalformed,
                    format!("event {number} is not one of `genesis`: {error}"),
                )
                .help("leave the topic `events` to its steward")
            })
    };
    (count.saturating_sub(most)..count).map(entry).collect()
}

fn key() -> Key {
    Key::from_secret(b"the steward of genesis")
}

pub(crate) fn open(world: &mut World) -> Result<()> {
    world.open_ledger(Ledger::new("genesis", key().actor())?)
}

/// The one transaction of a turn, in the making.
pub(crate) struct Books {
    draft: Draft,
    tick: u32,
    /// The sequence number that its receipt will have.
    pub receipt: u32,
    first_event: u64,
    events: u64,
    seeds: u32,
}

impl Books {
    pub fn new(world: &World) -> Result<Self> {
        let ledger = world.ledger()?;
        let (events, seeds) = (
            ledger.count(EVENTS, Standing::Actual),
            ledger.count(SOUL_SEEDS, Standing::Actual) as u32,
        );
        Ok(Self {
            draft: Draft::new(),
            tick: world.tick(),
            receipt: ledger.log().len() as u32 + 1,
            first_event: events,
            events,
            seeds,
        })
    }

    pub fn record(&mut self, event: Event) {
        // A score was so in a trial, and is no fact about this world.
        if let Event::Admission { score, .. } = event {
            self.draft.assert(Fact::simulated(TRIALS, self.events, &score.to_le_bytes()));
        }
        let entry = serde_json::to_vec(&Entry { tick: self.tick, receipt: self.receipt, event })
            .expect("it is plain data");
        self.draft.assert(Fact::actual(EVENTS, self.events, &entry));
        self.events += 1;
    }

    /// Mints a soul seed for a strain, and gives its serial.
    pub fn mint(&mut self, strain: Entity) -> u32 {
        self.seeds += 1;
        let (serial, owner) = (self.seeds.into(), strain.to_bits().to_le_bytes());
        self.draft
            .mint(SOUL_SEEDS, serial, &owner)
            .assert(Fact::actual(SOUL_SEEDS, serial, &owner));
        self.seeds
    }

    pub fn spend(&mut self, seed: u32) {
        self.draft.spend(SOUL_SEEDS, seed.into());
    }

    /// Puts a recipe in the content store, and its id in the field `recipe` of a record.
    pub fn store(&mut self, recipe: &str, record: Record) -> Result<Record> {
        self.draft.store(GENOMES, recipe.as_bytes());
        let id = ContentId::of(recipe.as_bytes());
        let mut words = id.0.as_chunks().0.iter().enumerate();
        words.try_fold(record, |record, (at, word)| {
            record.with(&format!("recipe[{at}]"), u32::from_le_bytes(*word))
        })
    }

    /// Gives an entity a component that the ledger owns.
    pub fn set(&mut self, world: &mut World, entity: Entity, record: Record) -> Result<()> {
        let (topic, subject) = (record.definition().name().to_owned(), entity.to_bits());
        let value = world.fact_value(record)?;
        match world.ledger()?.fact(&topic, Standing::Actual, subject) {
            Some(old) => self.draft.replace(Fact::actual(&topic, subject, old), &value),
            None => self.draft.assert(Fact::actual(&topic, subject, &value)),
        };
        Ok(())
    }

    /// Commits it, unless nothing has happened, and has the world's components follow at one barrier.
    pub fn close(mut self, world: &mut World) -> Result<()> {
        if self.events == self.first_event {
            return Ok(());
        }
        let (proposal, ledger) = (self.draft.seal()?, world.ledger()?);
        let parents = ledger.log().last().map(|entry| entry.transaction.id());
        let terms = parents
            .into_iter()
            .fold(ledger.terms(&format!("tick {}", self.tick), &proposal), |terms, parent| {
                terms.after(parent)
            });
        let receipt = world.commit(&key().sign(terms)?, &proposal)?;
        world.admit(&receipt).map(drop)
    }
}
