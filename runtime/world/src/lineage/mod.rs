//! Who descends from whom. `docs/lineage.md` is the manual.
//!
//! The living carry their parents and their birth with them, so a birth costs the host nothing. It
//! hears of each life once, whole, when that ends.

mod export;

use myriad_kernel::{Code, Error, Result, Scalar, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::executor::State;
use crate::model::bookkeeping::{LIFE_RECORD, PEDIGREE};
use crate::{Measurement, Model};
pub use export::{CSV_HEADING, write_csv, write_newick};

/// Fewer dead than this are not worth a pruning.
const FEWEST_PRUNED: usize = 1 << 12;

/// One entity, from its birth on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Life {
    /// Its generation, and below that its slot. No other has it.
    pub id: u64,
    /// Its parents. 0 is nobody.
    pub parents: [u64; 2],
    /// How many ticks had run once it was there.
    pub born: u32,
    /// How many had run once it was gone.
    pub died: Option<u32>,
    /// Its kind's position in the manifest.
    pub kind: u32,
}

/// An id as one number: its generation, and below that its slot.
pub fn id_of(slot: u32, generation: u32) -> u64 {
    u64::from(generation) << 32 | u64::from(slot)
}

impl Life {
    /// From the words of a `LifeRecord`.
    fn of(word: impl Fn(usize) -> u32, died: Option<u32>) -> Self {
        let [id, first, second] = [0, 2, 4].map(|at| id_of(word(at), word(at + 1)));
        Self {
            id,
            parents: [first, if second == first { 0 } else { second }],
            born: word(6),
            died,
            kind: word(7),
        }
    }

    /// Those of one world that ended in a measured tick, by id.
    pub fn ended(measurement: &Measurement, world: usize) -> Vec<Self> {
        let records =
            measurement.events.iter().filter(|own| own.world == world && own.name() == LIFE_RECORD);
        let mut lives =
            Vec::from_iter(records.map(|own| Self::of(|at| own.words[at], Some(measurement.tick))));
        // Two systems may despawn one entity at one barrier.
        lives.sort_unstable_by_key(|life| life.id);
        lives.dedup();
        lives
    }

    /// Those that go on, by kind and row. A model that keeps no lineage has none.
    pub fn living<'s>(model: &'s Model, state: &'s State) -> impl Iterator<Item = Self> + 's {
        let schema = &model.declarations().schema;
        let kinds = (0..).zip(&schema.kinds).filter(|_| model.keeps_lineage());
        kinds.flat_map(move |(kind, own)| {
            let (columns, first) = (
                &state.tables[own.table.index()],
                schema.table(own.table).components[PEDIGREE].index(),
            );
            (0..columns[0].len()).map(move |row| {
                let word = |at| match at {
                    ..2 => columns[at][row],
                    7 => kind,
                    _ => columns[first + at - 2][row],
                };
                Self::of(word, None)
            })
        })
    }
}

impl Model {
    /// Whether its entities know their parents.
    pub fn keeps_lineage(&self) -> bool {
        self.declarations().manifest.lineage
    }

    /// The same model with `lineage = true`. It gives the same digests.
    pub fn with_lineage(&self) -> Result<Self> {
        if self.keeps_lineage() {
            return Ok(self.clone());
        }
        let (mut files, profile) =
            (self.files().clone(), format!("{:?}", self.profile()).to_lowercase());
        files.parts.push(SourceFile::new(
            "(lineage)",
            &format!("lineage = true\nprofile = \"{profile}\""),
        ));
        Self::from_files(files)
    }
}

/// The dead of one world, or only those of them from whom the living descend.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    dead: Vec<Life>,
    /// With so many dead it is time to prune. `None` if it keeps all.
    prunes_at: Option<usize>,
}

impl Lineage {
    /// One that has heard of nobody.
    pub fn new(is_pruned: bool) -> Self {
        Self { dead: Vec::new(), prunes_at: is_pruned.then_some(FEWEST_PRUNED) }
    }

    /// Takes in the lives that have ended.
    pub fn extend(&mut self, ended: impl IntoIterator<Item = Life>) {
        self.dead.extend(ended);
    }

    /// How many of the dead it holds.
    pub fn held(&self) -> usize {
        self.dead.len()
    }

    /// Whether it has taken in enough since the last [`Lineage::prune`] to pay for another.
    pub fn is_overgrown(&self) -> bool {
        self.prunes_at.is_some_and(|count| self.dead.len() >= count)
    }

    /// Drops the dead from whom nobody can descend any more. When that is done changes no result.
    pub fn prune(&mut self, model: &Model, state: &State) {
        // A system can name as a parent any id that the world still holds, a pedigree's or not.
        let mut named = FxHashSet::default();
        for (table, columns) in model.declarations().schema.tables.iter().zip(&state.tables) {
            for field in
                table.fields.iter().filter(|own| own.scalar == Scalar::Entity && own.path != "id")
            {
                let ids = columns[field.word].iter().zip(&*columns[field.word + 1]);
                named.extend(ids.map(|(slot, generation)| id_of(*slot, *generation)));
            }
        }
        let spare = named.len().max(FEWEST_PRUNED);
        self.dead = ancestors(&self.dead, named);
        self.prunes_at = Some(self.dead.len() + spare.max(self.dead.len()));
    }

    /// The living, and the dead that it keeps, by birth and then by id.
    pub fn lives(&self, model: &Model, state: &State) -> Vec<Life> {
        let mut lives = Vec::from_iter(Life::living(model, state));
        match self.prunes_at {
            Some(_) => lives.extend(ancestors(
                &self.dead,
                lives.iter().flat_map(|life| life.parents).collect(),
            )),
            None => lives.extend(&self.dead),
        }
        lives.sort_unstable_by_key(|life| (life.born, life.id));
        lives
    }

    /// All of it, for a section of a snapshot.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("it is plain data")
    }

    /// What [`Lineage::to_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        postcard::from_bytes(bytes).map_err(|error| {
            Error::new(Code::Snapshot, format!("the snapshot's lineage is damaged: {error}"))
                .help("use the original")
        })
    }
}

/// Those of `dead` that are `named`, or ancestors of those.
fn ancestors(dead: &[Life], named: FxHashSet<u64>) -> Vec<Life> {
    let mut unmet: FxHashMap<u64, &Life> = dead.iter().map(|life| (life.id, life)).collect();
    // Within a generation no lookup waits for another, so their misses of the cache overlap.
    let mut generation = Vec::from_iter(named);
    while !generation.is_empty() {
        let met = Vec::from_iter(generation.iter().filter_map(|id| unmet.remove(id)));
        generation = met.iter().flat_map(|life| life.parents).filter(|id| *id != 0).collect();
    }
    dead.iter().filter(|life| !unmet.contains_key(&life.id)).copied().collect()
}
