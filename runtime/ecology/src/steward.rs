//! The turns of an epoch. Kernels propose in its first tick, and the steward then tries the
//! candidates; kernels admit them to the archive in its second, and the steward then activates.

use std::collections::BTreeMap;

use myriad::ecs::{Entity, World};
use myriad::recipe::Cancellation;
use myriad::{Code, Error, Model, Result, Runtime, Sheet, Steward};

use crate::books::{self, Books, Event};
use crate::census::Census;
use crate::garden::parameter;
use crate::strain::{State, Strain, blank, entities};
use crate::{EVALUATOR, Garden, Genome, GenomeCompiler, Trial};

/// The ticks of an epoch that have run when each turn comes.
const JUDGING: u32 = 1;
const ACTIVATING: u32 = 2;

pub(crate) struct Genesis {
    garden: Garden,
    compiler: GenomeCompiler,
}

impl Steward for Genesis {
    fn next_turn(&self, world: &World) -> u32 {
        let epoch = epoch(world).unwrap_or(1);
        match world.tick() % epoch {
            ..ACTIVATING => world.tick().saturating_add(1),
            done => (world.tick() - done).saturating_add(epoch).saturating_add(JUDGING),
        }
    }

    fn take_turn(&mut self, world: &mut World, runtime: &Runtime) -> Result<()> {
        let phase = world.tick() % epoch(world)?;
        if world.tick() == 0 {
            books::open(world)?;
        }
        let mut books = Books::new(world)?;
        match phase {
            JUDGING => self
                .take_census(world, &mut books)
                .and_then(|()| self.judge(world, &mut books, runtime))?,
            ACTIVATING => self.activate(world, &mut books)?,
            _ => self.found(world, &mut books)?,
        }
        books.close(world)
    }

    fn sheets(&self, world: &mut World) -> Result<Vec<Sheet>> {
        crate::sheets::of(world)
    }
}

fn epoch(world: &World) -> Result<u32> {
    let refuse = |name, least| {
        Err(Error::new(Code::Parameter, format!("`{name}` must be at least {least}"))
            .help("to stop evolution, set `on.constructive_proposal=false`"))
    };
    match parameter(world.start(), "epoch")? as u32 {
        ..=ACTIVATING => refuse("epoch", ACTIVATING + 1),
        _ if parameter(world.start(), "strains")? < 1.0 => refuse("strains", 1),
        epoch => Ok(epoch),
    }
}

impl Genesis {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self { garden: Garden::new(model)?, compiler: GenomeCompiler::default() })
    }

    fn found(&mut self, world: &mut World, books: &mut Books) -> Result<()> {
        for mut strain in Strain::all(world)? {
            let genome = strain.first_genome(world)?;
            let (seed, genome) = strain.found(world, books, &mut self.compiler, &genome)?;
            books.record(Event::Founding { seed, genome });
        }
        Ok(())
    }

    fn take_census(&mut self, world: &mut World, books: &mut Books) -> Result<()> {
        let census = Census::of(world)?;
        let (recognised, released) = (census.roles[0][1], census.roles[1][0]);
        if recognised + released > 0 {
            books.record(Event::Roles { recognised, released });
            let charter = blank(world, "RoleCharter")?
                .with("receipt", books.receipt)?
                .with("since", world.tick())?;
            entities(world, "Warden")?
                .into_iter()
                .try_for_each(|warden| books.set(world, warden, charter.clone()))?;
        }
        let changes_state = parameter(world.start(), "on.lifecycle_transition")? != 0.0;
        for (number, mut strain) in Strain::all(world)?.into_iter().enumerate() {
            strain.review(world, books, &census, parameter(world.start(), "uptake")?)?;
            match strain.fate(&census)?.filter(|_| changes_state) {
                Some((state, event)) => {
                    books.record(event);
                    strain.want(world, state)?;
                }
                None if changes_state && strain.state == State::Archived => {
                    self.recycle(world, books, &mut strain, number)?
                }
                None => {}
            }
        }
        Ok(())
    }

    /// The elites take turns to found the new strains.
    fn recycle(
        &mut self,
        world: &mut World,
        books: &mut Books,
        strain: &mut Strain,
        number: usize,
    ) -> Result<()> {
        let (elites, old) = (entities(world, "Elite")?, strain.get("seed")?);
        let genome = match (books.receipt as usize + number).checked_rem(elites.len()) {
            Some(turn) => Genome::of(&world.record(elites[turn], "Solution")?, "")?,
            None => strain.first_genome(world)?,
        };
        books.spend(old);
        books.record(Event::Disposal { seed: old });
        let (seed, genome) = strain.found(world, books, &mut self.compiler, &genome)?;
        books.record(Event::Recycling { seed, genome });
        strain.want(world, State::Recycling)
    }

    /// Gives a verdict to each candidate that compiles and comes through its trial.
    fn judge(&mut self, world: &mut World, books: &mut Books, runtime: &Runtime) -> Result<()> {
        let (mut tried, mut phenotypes) = (Vec::new(), Vec::new());
        for (candidate, entity) in (0..).zip(entities(world, "Candidate")?) {
            if world.record(entity, "Origin")?.entity("strain")? == Entity::NONE {
                continue;
            }
            let solution = world.record(entity, "Solution")?;
            let mut genome = Genome::of(&solution, "")?;
            let mut compiled = self.compiler.compile(&genome);
            if compiled.is_err() {
                genome = genome.repaired();
                compiled = self
                    .compiler
                    .compile(&genome)
                    .inspect(|_| books.record(Event::Repair { candidate }));
                world.insert_all(entity, genome.put(solution, "")?)?;
            }
            match compiled {
                Ok((phenotype, _)) => {
                    tried.push((candidate, entity, genome));
                    phenotypes.push(phenotype);
                }
                Err(found) => {
                    books.record(Event::Failure { candidate, why: found[0].code.to_string() })
                }
            }
        }
        let (start, cancellation): (_, &Cancellation) =
            (world.start().clone(), runtime.cancellation());
        let (trials, niches) = (
            self.garden.evaluate(runtime, &start, &phenotypes, cancellation)?,
            parameter(&start, "niches")?,
        );
        for ((candidate, entity, genome), trial) in tried.into_iter().zip(trials) {
            match trial {
                Trial::Failed(error) => {
                    books.record(Event::Failure { candidate, why: error.code().to_string() })
                }
                Trial::TimedOut => books.record(Event::Timeout { candidate }),
                Trial::Scored(score) => {
                    let [x, y] = genome
                        .measures()
                        .map(|own| (f64::from(own) * niches).floor().min(niches - 1.0));
                    let verdict = blank(world, "Verdict")?.with("cell.x", x)?.with("cell.y", y)?;
                    world.insert_all(
                        entity,
                        verdict.with("score", score)?.with("evaluator", EVALUATOR)?,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Each strain that is active takes the best of its candidates that the archive has admitted.
    fn activate(&mut self, world: &mut World, books: &mut Books) -> Result<()> {
        let mut best = BTreeMap::<Entity, (f32, Entity)>::new();
        for (candidate, entity) in (0..).zip(entities(world, "Candidate")?) {
            let verdict = world.record(entity, "Verdict")?;
            let (admission, score) = (verdict.get("admission")?, verdict.get("score")? as f32);
            if admission == 0.0 {
                continue;
            }
            let cell = [verdict.get("cell.x")? as u32, verdict.get("cell.y")? as u32];
            if admission > 1.0 {
                books.record(Event::Pruning { cell });
            }
            books.record(Event::Admission {
                candidate,
                cell,
                score,
                evaluator: verdict.get("evaluator")? as u32,
            });
            let own = best
                .entry(world.record(entity, "Origin")?.entity("strain")?)
                .or_insert((score, entity));
            *own = if score > own.0 { (score, entity) } else { *own };
        }
        for (strain, (_, candidate)) in best {
            let mut strain = Strain::of(world, strain)?;
            if strain.state == State::Active {
                let (genome, parent) = (
                    Genome::of(&world.record(candidate, "Solution")?, "")?,
                    world.record(candidate, "Origin")?.get("genome")? as u32,
                );
                let genome = strain.activate(world, books, &mut self.compiler, &genome)?;
                books.record(Event::Activation { seed: strain.get("seed")?, genome, parent });
            }
        }
        Ok(())
    }
}
