//! `--grid`: one field of a grid, as a raster for each world and tick.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use myriad::formats::{NewFile, RasterFormat, write_raster};
use myriad::{Code, Error, GridView, Model, Result, Start, State};

use crate::output;

const SEED: &str = "{seed}";
const TICK: &str = "{tick}";

pub struct GridFiles {
    view: GridView,
    pattern: String,
    /// The tick at which it was last written.
    pub state_tick: Option<u32>,
}

impl GridFiles {
    pub fn new(model: &Model, field: &str, pattern: &Path) -> Result<Self> {
        RasterFormat::of(pattern)?;
        let pattern = pattern.display().to_string();
        Ok(Self { view: GridView::new(model, field)?, pattern, state_tick: None })
    }

    fn path(&self, seed: u64, tick: u32) -> PathBuf {
        self.pattern.replace(SEED, &seed.to_string()).replace(TICK, &tick.to_string()).into()
    }

    /// Refuses names that two rasters would share, and files that are in the way. A resumed run
    /// `may_exist`: it accepts just what it would write itself.
    pub fn check(
        &self,
        starts: &myriad::Starts,
        (first, every, until): (u32, Option<NonZeroU32>, u32),
        may_exist: bool,
    ) -> Result<()> {
        for (is_needed, mark, each) in
            [(starts.len() > 1, SEED, "world"), (every.is_some(), TICK, "tick")]
        {
            if is_needed && !self.pattern.contains(mark) {
                let message = format!("`{}` cannot hold a raster for each {each}", self.pattern);
                return Err(
                    Error::new(Code::Usage, message).help(format!("put `{mark}` in its name"))
                );
            }
        }
        NewFile::create(&self.path(starts.seed(0), until))?;
        let on_the_way = every.into_iter().flat_map(|every| {
            (first.div_ceil(every.get())..=until / every).map(move |count| count * every.get())
        });
        on_the_way.chain([until]).take_while(|_| !may_exist).try_for_each(|tick| {
            starts
                .iter()
                .try_for_each(|start| output::check_free(&self.path(start.seed, tick), false))
        })
    }

    pub fn write(&self, start: &Start, state: &State, overwrite: bool) -> Result<()> {
        let raster = self.view.raster(&start.parameters, state)?;
        write_raster(&self.path(start.seed, state.tick), &raster, self.view.sample(), overwrite)
    }
}
