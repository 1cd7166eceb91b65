//! Runs whole models in lockstep.

use std::sync::Arc;

use myriad_world::executor::Backend;
use myriad_world::{Authority, Limits, Model, Reference, Start};

use super::Lockstep;

/// A world for each list of settings.
pub fn found(model: &Model, backend: Arc<dyn Backend>, worlds: &[&[(&str, f64)]]) -> Authority {
    let start = |(seed, settings): (u64, &&[(&str, f64)])| {
        let mut parameters = model.parameters();
        settings.iter().for_each(|(name, value)| parameters.set(name, value).unwrap());
        Start { seed, parameters }
    };
    let limits = Limits { lease_ticks: Some(3), ..Limits::default() };
    Authority::new(model, backend, (1..).zip(worlds).map(start), limits).unwrap()
}

pub fn check(model: &str, worlds: &[&[(&str, f64)]], ticks: u32) {
    compare(&Model::load(model).unwrap(), worlds, ticks);
}

/// [`Lockstep`] compares every lease. The unfused reference then has the last word.
pub fn compare(model: &Model, worlds: &[&[(&str, f64)]], ticks: u32) {
    let [got, wanted] =
        [Arc::new(Lockstep) as Arc<dyn Backend>, Arc::new(Reference)].map(|backend| {
            let mut authority = found(model, backend, worlds);
            let mut measurements = Vec::new();
            while authority.tick() < ticks {
                let lease = authority.advance(ticks - authority.tick(), true).unwrap();
                measurements.extend(lease.into_iter().map(|measurement| measurement.worlds));
            }
            (measurements, authority.digests().unwrap())
        });
    assert_eq!(got, wanted);
}
