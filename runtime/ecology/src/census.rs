//! Counts a world's organisms, from a few of their columns.

use std::collections::BTreeMap;

use myriad::Result;
use myriad::ecs::World;

use crate::strain::State;

#[derive(Default)]
pub(crate) struct Members {
    pub all: u32,
    pub awake: u32,
    /// By the reference of their phenotype.
    pub carriers: BTreeMap<u32, u32>,
}

pub(crate) struct Census {
    /// By the serial of their soul seed.
    pub strains: BTreeMap<u32, Members>,
    pub organisms: u32,
    /// By whether they have the role, and then by whether they deserve it.
    pub roles: [[u32; 2]; 2],
}

impl Census {
    pub fn of(world: &mut World) -> Result<Self> {
        let model = world.model()?;
        let rows = world.rows(model.table("Organism")?)?;
        let mut column = |path| world.words(model.field("Organism", path)?.1, 0..rows);
        let (seeds, phenotypes, states) = (
            column("SoulSeedRef.seed")?,
            column("PhenotypeManifestRef.phenotype")?,
            column("LifecycleState.state")?,
        );
        let mut census =
            Self { strains: BTreeMap::new(), organisms: rows as u32, roles: [[0; 2]; 2] };
        for ((seed, phenotype), state) in seeds.into_iter().zip(phenotypes).zip(states) {
            let members = census.strains.entry(seed).or_default();
            members.all += 1;
            members.awake += u32::from(state < State::Dormant as u32);
            *members.carriers.entry(phenotype).or_default() += 1;
        }
        for (has, deserves) in column("RoleEvidenceState.has_role")?
            .into_iter()
            .zip(column("RoleEvidenceState.deserves_role")?)
        {
            census.roles[has as usize][deserves as usize] += 1;
        }
        Ok(census)
    }
}
