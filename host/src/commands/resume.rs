//! `myriad resume`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use myriad::{Code, Error, Model, Parameters, Result, Snapshot, Start};

use crate::arguments::{seeds, world_count_parser};
use crate::course::{CourseArguments, Origin};
use crate::{inputs, terminal};

#[derive(Args)]
pub struct Resume {
    /// A snapshot that `--save` wrote
    file: PathBuf,
    #[command(flatten)]
    end: End,
    /// Go on with another value of a parameter
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Go on with the seeds S, S+1, ... [default: those that were saved]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Fork one saved world into so many, with seeds S, S+1, ...
    #[arg(long, value_name = "N", value_parser = world_count_parser())]
    worlds: Option<u64>,
    /// Go on under another version of the model, by its `[[migrations]]`
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    #[command(flatten)]
    course: CourseArguments,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct End {
    /// How many more ticks to run
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// Run until so many ticks have run in all
    #[arg(long, value_name = "N")]
    until: Option<u32>,
}

impl Resume {
    pub fn execute(self) -> Result<()> {
        let began = Instant::now();
        let runtime = self.course.open()?;
        let saved = runtime.load(&self.file)?;
        let until = self.end.tick(saved.tick)?;
        let in_file = |error: Error| error.prefixed(&format!("in `{}`, ", self.file.display()));
        let model =
            self.model.as_ref().map_or_else(|| saved.model().map_err(in_file), Model::load)?;
        let migrated = self.model.as_ref().map(|_| self.migrate(&saved, &model)).transpose()?;
        let current = migrated.as_ref().unwrap_or(&saved);
        let starts = self.starts(current)?;
        let continues = migrated.is_none() && starts == saved.starts();
        let snapshot = current.fork(&model, starts)?;
        let [before, after] = [current, &snapshot].map(|own| &own.worlds[0].start.parameters);
        for name in model.idle_changes(before, after) {
            terminal::notice(&format!("no tick reads `{name}`, so setting it now changes nothing"));
        }
        let named = if self.model.is_some() { &model.parameters() } else { after };
        let is_saved = |name: &str| after.files_to_read().all(|(own, _)| own != name);
        inputs::tell_changed(
            model.inputs(after)?,
            named.input_files().filter(|(name, _)| is_saved(name)),
        );
        let origin = Origin::Snapshot { snapshot: &snapshot, file: &self.file, continues };
        let course = self.course.check(&model, after, origin)?;
        let simulation = runtime.resume_model(&model, &snapshot).map_err(in_file)?;
        drop(snapshot);
        drop(migrated);
        drop(saved);
        course.run(simulation, until, began)
    }

    fn starts(&self, saved: &Snapshot) -> Result<Vec<Start>> {
        let mut starts = saved.starts();
        let worlds = self.worlds.unwrap_or(starts.len() as u64);
        if self.seed.is_some() || worlds != starts.len() as u64 {
            let seeds = seeds(self.seed.unwrap_or(starts[0].seed), worlds)?;
            let reseed = |(seed, start): (u64, &Start)| Start { seed, ..start.clone() };
            starts = seeds.zip(starts.iter().cycle()).map(reseed).collect();
        }
        Start::edit_all(&mut starts, |parameters| self.edit(parameters)).map(|()| starts)
    }

    fn edit(&self, parameters: &mut Parameters) -> Result<()> {
        self.set.iter().try_for_each(|setting| parameters.assign(setting))
    }

    fn migrate<'s>(&self, saved: &'s Snapshot, model: &Model) -> Result<Snapshot<'s>> {
        let (migrated, notes) =
            saved.migrate_with(model, &[], |parameters| self.edit(parameters))?;
        notes.iter().for_each(|note| terminal::notice(note));
        Ok(migrated)
    }
}

impl End {
    fn tick(&self, saved: u32) -> Result<u32> {
        let end = self.until.or_else(|| saved.checked_add(self.ticks?));
        end.filter(|end| *end >= saved).ok_or_else(|| {
            let message =
                format!("{saved} ticks have run, so it can end from there to {}", u32::MAX);
            Error::new(Code::Usage, message).help("change `--ticks` or `--until`")
        })
    }
}
