//! `myriad diff`.

use std::path::{Path, PathBuf};

use clap::Args;
use myriad::snapshot::Divergence;
use myriad::{Code, Device, Error, Result};

use crate::arguments::MachineArguments;
use crate::outputs;
use crate::terminal::{self, counted};

#[derive(Args)]
pub struct Diff {
    /// A snapshot
    first: PathBuf,
    /// Another
    second: PathBuf,
    #[command(flatten)]
    machine: MachineArguments,
    /// Print one line of JSON for each difference
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub fn execute(self) -> Result<()> {
        let runtime = self.machine.open(Device::Reference)?;
        let load = |path: &Path| {
            let mut snapshot = runtime.load(path)?;
            snapshot.sections.retain(|name, _| !outputs::is_own_section(name));
            Result::<_>::Ok(snapshot)
        };
        let found = load(&self.first)?.diff(&load(&self.second)?)?;
        let both = format!("`{}` and `{}`", self.first.display(), self.second.display());
        match (self.json, &found[..]) {
            (true, _) => terminal::print_json(&found),
            (false, []) => terminal::print([format!("{both} hold the same worlds")]),
            (false, _) => terminal::print(found.iter().map(line)),
        }?;
        if found.is_empty() {
            return Ok(());
        }
        let respects = counted(found.len() as u64, "respect", "respects");
        Err(Error::new(Code::Different, format!("{both} differ in {respects}")).help(
            "each line gives the first place, with the first file's value and then the second's",
        ))
    }
}

fn line(Divergence { what, count, seed, place, values: [a, b], ulps }: &Divergence) -> String {
    let parts = [
        (*count > 1).then(|| format!("; {count} in all, the first")),
        place.as_ref().map(|place| format!(" at {place}")),
        seed.map(|seed| format!(" in seed {seed}")),
    ];
    let places: String = parts.into_iter().flatten().collect();
    let apart = ulps.map(|ulps| format!(", {ulps} ULP apart")).unwrap_or_default();
    format!("{what}{places}: {a} against {b}{apart}")
}
