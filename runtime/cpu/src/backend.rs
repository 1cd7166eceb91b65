//! The CPU as a device.

use std::convert::Infallible;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use myriad_kernel::ir::ColumnId;
use myriad_kernel::{Code, Error, Result};
use myriad_world::Starts;
use myriad_world::executor::{Backend, Executor, Founding, Room};
use myriad_world::plan::Plan;

use crate::Lanes;
use crate::across::{Across, Layout};
use crate::batch::Batch;
use crate::cache::Cache;
use crate::compiler::Compiler;
use crate::generate::{Mirrored, mirrored};
use crate::libraries::Libraries;
use crate::memo::Memo;
use crate::prelude::abi::MOST_LANES;
use crate::program::Program;
use crate::spare::Spare;
use crate::storage::Storage;
use crate::team::USUAL_CHUNK_ROWS;

/// Settings of the CPU device. None of them changes a result.
#[derive(Clone, Debug, Default)]
pub struct CpuOptions {
    /// The rows that a thread takes at a time: a power of two. Less than 32 counts as 32.
    pub chunk_rows: Option<u32>,
    /// The instruction set, in place of the fastest that this CPU has.
    pub lanes: Option<Lanes>,
    /// Where to keep compiled kernels, in place of `MYRIAD_CACHE` or the user's cache folder.
    pub cache: Option<PathBuf>,
}

/// The device that compiles kernels with `rustc`, and runs them on the current rayon pool.
#[derive(Debug)]
pub struct Cpu {
    libraries: Libraries,
    programs: Memo<Program>,
    mirrors: Memo<Arc<Mirrored>>,
    chunk_rows: Option<usize>,
}

impl Cpu {
    /// The device, or an error that says why there is no usable `rustc`.
    pub fn new(options: CpuOptions) -> Result<Self> {
        if let Some(rows) = options.chunk_rows.filter(|rows| !rows.is_power_of_two()) {
            return Err(Error::new(Code::Usage, format!("a chunk cannot have {rows} rows"))
                .help("use a power of two"));
        }
        let lanes = options.lanes.or_else(|| Lanes::supported().next()).unwrap_or(Lanes::Portable);
        if !lanes.is_supported() {
            return Err(Error::new(Code::Usage, format!("this CPU does not have {lanes:?}"))
                .help("leave the choice of lanes to the runtime"));
        }
        Ok(Self {
            libraries: Libraries::new(Compiler::find(lanes)?, Cache::open(options.cache)),
            programs: Memo::default(),
            mirrors: Memo::default(),
            chunk_rows: options.chunk_rows.map(|rows| MOST_LANES.max(rows as usize)),
        })
    }

    /// As [`Cpu::new`], but `None` where there is no usable `rustc`.
    pub fn find(options: CpuOptions) -> Result<Option<Self>> {
        match Self::new(options) {
            Err(error) if error.code() == Code::Compiler => Ok(None),
            found => found.map(Some),
        }
    }

    /// The instruction set that its kernels use.
    pub fn lanes(&self) -> Lanes {
        self.libraries.compiler.lanes()
    }

    fn across(
        &self,
        plan: &Arc<Plan>,
        layout: Layout,
        worlds: usize,
        foundings: impl Fn(Range<usize>) -> Vec<Founding> + Sync,
    ) -> Result<Box<dyn Executor>> {
        let status = Some(ColumnId::new(layout.status));
        let build = || Program::build(&layout.transpose(plan)?, status, &self.libraries);
        let program = self.programs.get(plan, build)?;
        Ok(Box::new(Across::new(program, layout, worlds, foundings, self.chunk_rows)))
    }
}

impl Backend for Cpu {
    fn kernels_compiled(&self) -> usize {
        self.libraries.compiled()
    }

    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64 {
        if let Some(layout) = Layout::of(plan) {
            return 4 * layout.columns() as u64;
        }
        let Ok(mirrors) = self.mirrors.get(plan, || Ok::<_, Infallible>(mirrored(plan).into()));
        Storage::bytes(
            plan,
            &mirrors,
            room,
            Spare::words(plan, room),
            self.chunk_rows.unwrap_or(USUAL_CHUNK_ROWS),
        )
    }

    fn start(&self, plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>> {
        match Layout::of(&plan) {
            Some(layout) => self.across(&plan, layout, worlds.len(), |some| worlds[some].to_vec()),
            None => {
                let build = || Program::build(&plan, None, &self.libraries);
                Ok(Box::new(Batch::new(self.programs.get(&plan, build)?, worlds, self.chunk_rows)?))
            }
        }
    }

    fn start_replicates(
        &self,
        plan: Arc<Plan>,
        first: &Founding,
        starts: &Starts,
    ) -> Result<Box<dyn Executor>> {
        let replicates = |some| first.replicates(starts, some);
        match Layout::of(&plan) {
            Some(layout) => self.across(&plan, layout, starts.len(), replicates),
            None => self.start(plan, &replicates(0..starts.len())),
        }
    }
}
