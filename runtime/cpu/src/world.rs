//! One world: its columns, its books, and where it stands.

use std::borrow::Cow;
use std::sync::Arc;

use myriad_kernel::Result;
use myriad_kernel::ir::{ColumnId, TableId};
use myriad_world::executor::{Books, Founding, Pool, Room, State, Status};
use myriad_world::plan::{Plan, WORLD_TABLE};

use crate::effort::Effort;
use crate::lasting::Lasting;
use crate::mirror::Mirror;
use crate::storage::Storage;

pub struct World {
    pub constants: Vec<u32>,
    pub books: Books,
    pub tick: u32,
    pub storage: Storage,
    /// The seconds spent in each of [`Plan::steps`]. Empty unless steps are being timed.
    pub seconds: Vec<f64>,
    /// Whether the threads have no other world to turn to.
    pub is_whole_batch: bool,
    pub room: Room,
    /// The steady sorts whose results it holds, each with how many buckets there were.
    pub sorted: Vec<(usize, usize)>,
    /// By position, for the passes over few rows.
    pub efforts: Vec<Effort>,
    /// The step that paused.
    pub resume_at: Option<usize>,
    pub is_set_up: bool,
    pub has_faulted: bool,
}

impl World {
    pub fn new(plan: &Plan, founding: &Founding, lasting: Option<Arc<Lasting>>) -> Result<Self> {
        assert_eq!(founding.constants.len(), plan.constants, "a world has the plan's constants");
        Ok(Self {
            constants: founding.constants.clone(),
            books: founding.books.clone(),
            tick: 0,
            storage: Storage::new(plan, &founding.room, lasting)?,
            seconds: Vec::new(),
            is_whole_batch: false,
            room: founding.room.clone(),
            sorted: Vec::new(),
            efforts: Vec::new(),
            resume_at: None,
            is_set_up: false,
            has_faulted: false,
        })
    }

    pub fn grow(&mut self, plan: &Plan, room: &Room) -> Result<()> {
        self.forget_results();
        self.storage.grow(plan, room, &self.books)?;
        self.room.clone_from(room);
        Ok(())
    }

    /// Drops what it has worked out from its state, for when that changes outside a step.
    pub fn forget_results(&mut self) {
        self.sorted.clear();
        self.storage.mirrors.values_mut().for_each(Mirror::forget);
    }

    /// The rows of all its tables: a measure of the work in a tick.
    pub fn size(&self) -> u64 {
        self.books.rows.iter().copied().map(u64::from).sum()
    }

    pub fn rows(&self, table: TableId) -> usize {
        self.books.rows[table.index()] as usize
    }

    /// A column of the world's own table.
    pub fn total(&self, column: ColumnId) -> u32 {
        self.storage.tables[WORLD_TABLE.index()][column.index()][0]
    }

    pub fn has_stopped(&self, plan: &Plan) -> bool {
        self.resume_at.is_none() && plan.stop.is_some_and(|column| self.total(column) != 0)
    }

    pub fn state(&self, plan: &Plan) -> State<'_> {
        let tables = self.storage.tables.iter().zip(&plan.tables).zip(&self.books.rows);
        let tables = tables.map(|((columns, table), rows)| {
            let state = columns[..table.state_columns].iter();
            state.map(|column| Cow::from(&column[..*rows as usize])).collect()
        });
        State {
            tick: self.tick,
            books: self.books.public(plan),
            tables: tables.collect(),
            free: self.storage.free.as_chunks().0[..self.books.free as usize].into(),
        }
    }

    pub fn load(&mut self, state: &State) {
        self.forget_results();
        (self.tick, self.books, self.is_set_up) = (state.tick, state.books.clone(), true);
        self.storage.free.as_chunks_mut().0[..state.free.len()].copy_from_slice(&state.free);
        for (columns, saved) in self.storage.tables.iter_mut().zip(&state.tables) {
            for (column, saved) in columns.iter_mut().zip(saved) {
                column[..saved.len()].copy_from_slice(saved);
            }
        }
    }

    /// Adds the seconds in each step of [`Plan::tick`] to `sums`.
    pub fn add_tick_seconds(&self, plan: &Plan, sums: &mut [f64]) {
        let tick = self.seconds.iter().skip(plan.setup.len());
        sums.iter_mut().zip(tick).for_each(|(sum, seconds)| *sum += seconds);
    }

    /// Pauses unless each pool holds at least so many.
    pub fn require(&mut self, needs: impl IntoIterator<Item = (Pool, u64)>) -> Result<(), Status> {
        let lacks = |(pool, size): &(Pool, u64)| u64::from(*self.room.pool(*pool)) < *size;
        let needs = Vec::from_iter(needs.into_iter().filter(lacks));
        if needs.is_empty() { Ok(()) } else { Err(Status::Paused(needs)) }
    }
}
