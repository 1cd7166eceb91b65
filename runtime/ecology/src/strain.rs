//! A strain: the descendants of one soul seed, with the genome that the ledger has admitted for them.

use myriad::Result;
use myriad::ecs::{Entity, Record, World};

use crate::books::{Books, Event};
use crate::census::{Census, Members};
use crate::genome::{factory_recipe, refusal};
use crate::{Genome, GenomeCompiler};

const ACTIVATION: &str = "Activation";
const LIFECYCLE: &str = "LifecycleState";
/// A strain is dormant while less than one in so many of all organisms is its own and awake.
const DORMANT_BELOW: u32 = 200;

/// The numbers that `lifecycle_transition.wgsl` gives its states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Active,
    Degraded,
    Dormant,
    Archived,
    Extinct,
    Recycling,
    Disposed,
}

pub(crate) struct Strain {
    pub entity: Entity,
    pub state: State,
    activation: Record,
}

pub(crate) fn entities(world: &mut World, kind: &str) -> Result<Vec<Entity>> {
    world.query::<()>().with_key(kind).entities()
}

pub(crate) fn blank(world: &mut World, component: &str) -> Result<Record> {
    Ok(Record::new(&world.definition(component)?))
}

impl Strain {
    pub fn of(world: &mut World, entity: Entity) -> Result<Self> {
        use State::*;
        let number = world.record(entity, LIFECYCLE)?.get("state")? as usize;
        let state = [Active, Degraded, Dormant, Archived, Extinct, Recycling]
            .get(number)
            .copied()
            .unwrap_or(Disposed);
        let activation = match world.has_key(entity, ACTIVATION)? {
            true => world.record(entity, ACTIVATION)?,
            false => blank(world, ACTIVATION)?,
        };
        Ok(Self { entity, state, activation })
    }

    pub fn all(world: &mut World) -> Result<Vec<Self>> {
        entities(world, "Strain")?.into_iter().map(|entity| Self::of(world, entity)).collect()
    }

    /// A field of its `Activation`.
    pub fn get(&self, field: &str) -> Result<u32> {
        Ok(self.activation.get(field)? as u32)
    }

    fn set(&mut self, fields: &[(&str, u32)]) -> Result<()> {
        self.activation = fields
            .iter()
            .try_fold(self.activation.clone(), |own, (path, value)| own.with(path, *value))?;
        Ok(())
    }

    /// The genome that it was founded with.
    pub fn first_genome(&self, world: &mut World) -> Result<Genome> {
        Ok(Genome::of(&world.record(self.entity, "Solution")?, "")?.repaired())
    }

    /// Begins a strain here, under a new soul seed. Gives its serial and its genome's reference.
    pub fn found(
        &mut self,
        world: &mut World,
        books: &mut Books,
        compiler: &mut GenomeCompiler,
        genome: &Genome,
    ) -> Result<(u32, u32)> {
        let variation = world.record(self.entity, "Variation")?;
        let mut factory =
            books.store(&factory_recipe(&variation)?, blank(world, "FactoryGenome")?)?;
        for (path, _) in variation.fields() {
            factory = factory.with(&format!("variation.{path}"), variation.get(path)?)?;
        }
        let (seed, factory) = (books.mint(self.entity), world.intern_record(factory)?);
        self.set(&[
            ("seed", seed),
            ("minted", books.receipt),
            ("factory", factory),
            ("genome", 0),
            ("phenotype", 0),
        ])?;
        Ok((seed, self.activate(world, books, compiler, genome)?))
    }

    /// Admits a genome for its newborn, and gives that genome's reference.
    pub fn activate(
        &mut self,
        world: &mut World,
        books: &mut Books,
        compiler: &mut GenomeCompiler,
        genome: &Genome,
    ) -> Result<u32> {
        let (phenotype, recipe) = compiler.compile(genome).map_err(|found| refusal(&found))?;
        let product =
            books.store(&recipe, genome.put(blank(world, "ProductGenome")?, "solution.")?)?;
        let phenotype = phenotype.put(blank(world, "Phenotype")?)?;
        let new = [world.intern_record(product)?, world.intern_record(phenotype)?];
        let last = [self.get("genome")?, self.get("phenotype")?];
        self.admit(world, books, new, last).map(|()| new[0])
    }

    fn admit(
        &mut self,
        world: &mut World,
        books: &mut Books,
        [genome, phenotype]: [u32; 2],
        last: [u32; 2],
    ) -> Result<()> {
        self.set(&[
            ("genome", genome),
            ("phenotype", phenotype),
            ("last_genome", last[0]),
            ("last_phenotype", last[1]),
            ("receipt", books.receipt),
            ("since", world.tick()),
        ])?;
        books.set(world, self.entity, self.activation.clone())
    }

    /// Takes back a genome that has spread less than half as far as `uptake` alone would take it.
    pub fn review(
        &mut self,
        world: &mut World,
        books: &mut Books,
        census: &Census,
        uptake: f64,
    ) -> Result<()> {
        let (seed, last) =
            (self.get("seed")?, [self.get("last_genome")?, self.get("last_phenotype")?]);
        let Some(members) = census.strains.get(&seed).filter(|_| last[0] != 0) else {
            return Ok(());
        };
        let carriers = members.carriers.get(&self.get("phenotype")?).copied().unwrap_or(0);
        if f64::from(carriers) >= uptake / 2.0 * f64::from(members.all) {
            return Ok(());
        }
        books.record(Event::Rollback { seed, from: self.get("genome")?, to: last[0] });
        self.admit(world, books, last, [0; 2])
    }

    /// The state that the census calls for, unless it is to be recycled, with the event of that.
    pub fn fate(&self, census: &Census) -> Result<Option<(State, Event)>> {
        let (seed, nobody) = (self.get("seed")?, Members::default());
        let members = census.strains.get(&seed).unwrap_or(&nobody);
        let is_thriving = members.awake > census.organisms / DORMANT_BELOW;
        Ok(match self.state {
            State::Archived | State::Disposed => None,
            State::Extinct => Some((State::Archived, Event::Archiving { seed })),
            _ if members.all == 0 => Some((State::Extinct, Event::Extinction { seed })),
            State::Recycling => Some((State::Active, Event::Reactivation { seed })),
            State::Dormant => is_thriving.then_some((State::Active, Event::Reactivation { seed })),
            _ => (!is_thriving).then_some((State::Dormant, Event::Dormancy { seed })),
        })
    }

    /// The kernel `lifecycle_transition` makes the change, in the next tick.
    pub fn want(&self, world: &mut World, state: State) -> Result<()> {
        let life = world.record(self.entity, LIFECYCLE)?.with("wanted", state as u32)?;
        world.insert_all(self.entity, life)
    }
}
