//! The manifest of a run, from which it can be repeated.

use std::path::Path;

use indexmap::IndexMap;
use myriad_kernel::{Code, Error, Result};
use myriad_world::Start;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::provenance::{Provenance, VERSION, read_record};
use crate::{Runtime, Simulation};
use myriad_world::Outcome;

/// What a run was made from, and what it came to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunManifest {
    tick: u32,
    device: String,
    worlds: Vec<WorldRecord>,
    /// What it was made from.
    #[serde(flatten)]
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct WorldRecord {
    seed: u64,
    tick: u32,
    digest: String,
    metrics: IndexMap<String, Value>,
}

impl RunManifest {
    /// The manifest of a simulation as it stands.
    pub fn new(provenance: Provenance, simulation: &mut Simulation) -> Result<Self> {
        let (model, mut worlds) = (simulation.model().clone(), Vec::new());
        simulation.outcomes(|Outcome { seed, tick, digest, metrics, .. }| {
            let values = metrics.iter().map(|own| own.to_string().parse().unwrap_or_default());
            let metrics = model.metric_names().map(String::from).zip(values).collect();
            worlds.push(WorldRecord { seed, tick, digest: digest.to_string(), metrics });
            Ok(())
        })?;
        let device = simulation.runtime().device().name().into();
        Ok(Self { tick: simulation.tick(), device, worlds, provenance })
    }

    /// Reads its file.
    pub fn load(path: &Path) -> Result<Self> {
        read_record(path)
    }

    /// Writes its file, as JSON.
    pub fn save(&self, path: &Path, overwrite: bool) -> Result<()> {
        myriad_formats::NewFile::write_json(path, self, overwrite)
    }

    /// Repeats the run of a manifest in `folder`, and refuses any other result. Returns the worlds.
    pub fn verify(&self, folder: &Path, runtime: &Runtime) -> Result<Simulation> {
        let provenance = &self.provenance;
        provenance.check_files(folder)?;
        let model = provenance.model()?;
        let place = |file: &str| provenance.locate(folder, file);
        let saved = provenance.load_snapshot(folder, runtime)?;
        // A run that went on under other text than its snapshot's began with a migration.
        let older = saved.as_ref().filter(|saved| !provenance.has_text_of(&saved.files));
        let migrated =
            older.map(|own| own.migrate_with(&model, &[], |own| provenance.apply(own, place)));
        let migrated = migrated.transpose()?;
        let saved = migrated.as_ref().map(|(snapshot, _)| snapshot).or(saved.as_ref());
        let mut parameters =
            saved.as_ref().map_or(model.parameters(), |own| own.worlds[0].start.parameters.clone());
        provenance.apply(&mut parameters, place)?;
        let starts = self
            .worlds
            .iter()
            .map(|world| Start { seed: world.seed, parameters: parameters.clone() });
        let mut simulation = match &saved {
            Some(saved) => runtime.resume_model(&model, &saved.fork(&model, starts.collect())?)?,
            None => runtime.start(&model, starts)?,
        };
        simulation.step(self.tick.saturating_sub(simulation.tick()))?;
        let again = Self::new(provenance.clone(), &mut simulation)?;
        for (recorded, own) in self.worlds.iter().zip(&again.worlds) {
            let [was, is] = [recorded, own].map(|WorldRecord { tick, digest, metrics, .. }| {
                format!("{digest} after {tick} ticks, with {}", Value::from_iter(metrics.clone()))
            });
            if was != is {
                return Err(provenance.mismatch(&format!("seed {}", own.seed), &was, &is));
            }
        }
        Ok(simulation)
    }
}

impl Provenance {
    pub(super) fn load_snapshot(
        &self,
        folder: &Path,
        runtime: &Runtime,
    ) -> Result<Option<crate::Snapshot<'static>>> {
        let load = |file: &String| runtime.load(self.locate(folder, file));
        self.snapshot.as_ref().map(load).transpose()
    }

    /// The error for a run that was repeated with another result.
    pub(super) fn mismatch(&self, run: &str, was: &str, is: &str) -> Error {
        let error =
            Error::new(Code::Verify, format!("{run} was recorded as {was}, and now gives {is}"));
        error.help(match &self.myriad {
            version if version != VERSION => format!("it was run with Myriad {version}: verify with that"),
            _ => "the record was edited, a file beside a raster has changed, or the profile is `native`; \
                  otherwise check this device with `myriad doctor`".into(),
        })
    }
}
