//! `myriad run`.

use std::time::Instant;

use clap::Args;
use myriad::Result;

use crate::arguments::{ModelArguments, WorldArguments};
use crate::course::{CourseArguments, Origin};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    worlds: WorldArguments,
    #[command(flatten)]
    course: CourseArguments,
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let began = Instant::now();
        let (model, parameters) = self.model.load()?;
        let model = if self.course.wants_lineage() { model.with_lineage()? } else { model };
        let course = self.course.check(&model, &parameters, Origin::Founding)?;
        let starts = self.worlds.starts(&parameters)?;
        course.run(self.course.open()?.start(&model, starts)?, self.worlds.ticks, began)
    }
}
