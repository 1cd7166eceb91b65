//! An executor that runs a world's kernels, and the traffic between its columns and the host's.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::Result;
use myriad_kernel::ir::{ColumnId, ColumnRef, QueueId, TableId};
use rustc_hash::FxHashMap;

use super::store::{Block, BlockId, CHUNK_ROWS, FREE, Generation, Marks, Store, WORLD, stretches};
use crate::Start;
use crate::authority::audit;
use crate::authority::batch::{Batch, Failure};
use crate::compiled::Model;
use crate::executor::{Backend, Books, Lease, Loan, Place, Report};
use crate::plan::{Plan, Step, WORLD_TABLE};

/// Where one of the host's tables is in a plan.
struct Link {
    /// `None` for the free list.
    id: Option<TableId>,
    places: BTreeMap<BlockId, Vec<Place>>,
    /// The scratch that any turn carries, by a name that outlasts the plan.
    scratch: BTreeMap<String, ColumnRef>,
}

pub(super) struct Engine {
    pub batch: Batch,
    pub constants: Vec<u32>,
    /// What the executor has.
    pub books: Books,
    /// By the host's table.
    links: Vec<Option<Link>>,
    /// The generation up to which the executor has the host's changes. `None` if it has nothing.
    synced: Option<Generation>,
    /// For each lease's steps, the blocks that they write.
    written: FxHashMap<(usize, usize), Vec<(usize, BlockId)>>,
}

/// What a lease has left.
pub(super) struct Served {
    pub report: Report,
    pub published: Vec<(QueueId, u32)>,
}

impl Engine {
    pub fn start(
        model: &Model,
        backend: Arc<dyn Backend>,
        start: &Start,
        memory: u64,
        store: &mut Store,
        has_kinds: bool,
    ) -> Result<Self> {
        let plan = model.plan(backend.fuses()).clone();
        let (constants, books) =
            model.constants().found(model.declarations(), start.seed, &start.parameters)?;
        let (batch, _) = Batch::blank(
            model,
            plan.clone(),
            backend,
            &[start.clone()].into_iter().collect(),
            &|_| None,
            memory,
        )?;
        let link = |(at, table): (usize, &mut super::store::Table)| {
            if at == FREE {
                let places = [(BlockId::Ids, vec![Place::Free(0), Place::Free(1)])].into();
                return has_kinds.then(|| Link { id: None, places, scratch: BTreeMap::new() });
            }
            let is_own = |id: &usize| {
                (*id == WORLD_TABLE.index()) == (at == WORLD) && plan.tables[*id].name == table.name
            };
            let id = TableId::new((0..plan.tables.len()).find(is_own)?);
            let state = &plan.table(id).columns[..plan.table(id).state_columns];
            let columns: FxHashMap<&String, usize> = state.iter().zip(0..).collect();
            let place = |name| {
                Some(Place::Column(ColumnRef {
                    table: id,
                    column: ColumnId::new(*columns.get(name)?),
                }))
            };
            let places = table.blocks().1.filter_map(|(own, block)| {
                Some((own, block.names.iter().map(place).collect::<Option<_>>()?))
            });
            Some(Link {
                id: Some(id),
                places: places.collect(),
                scratch: carried_scratch(&plan, id),
            })
        };
        let links = store.tables.iter_mut().enumerate().map(link).collect();
        Ok(Self { batch, constants, books, links, synced: None, written: FxHashMap::default() })
    }

    /// The loans of the blocks, and of the rows of each, that `choose` gives.
    fn loans<'s>(
        &self,
        store: &'s mut Store,
        mut choose: impl FnMut(usize, BlockId, &Block, &Marks, usize) -> Option<Vec<Range<usize>>>,
    ) -> Vec<Loan<'s>> {
        let mut loans = Vec::new();
        for ((at, table), link) in store.tables.iter_mut().enumerate().zip(&self.links) {
            let (Some(link), rows) = (link, table.rows) else { continue };
            let (moved, blocks) = table.blocks();
            for (id, block) in blocks {
                let scratch = block
                    .names
                    .first()
                    .and_then(|name| link.scratch.get(name))
                    .map(|column| [Place::Column(*column)]);
                let places = if let BlockId::Scratch(_) = id {
                    scratch.as_ref().map(|one| &one[..])
                } else {
                    link.places.get(&id).map(Vec::as_slice)
                };
                let Some((places, rows)) =
                    places.and_then(|places| Some((places, choose(at, id, block, moved, rows)?)))
                else {
                    continue;
                };
                loans.extend(places.iter().zip(&mut block.columns).map(|(place, column)| Loan {
                    place: *place,
                    column,
                    rows: rows.clone(),
                }));
            }
        }
        loans
    }

    /// Brings the executor up to date with the host.
    pub fn give(&mut self, store: &mut Store) -> Result<()> {
        for (table, link) in store.tables.iter().zip(&self.links) {
            match link.as_ref().map(|link| link.id) {
                Some(Some(id)) => self.books.rows[id.index()] = table.rows as u32,
                Some(None) => {
                    (self.books.slots, self.books.free) = (store.slots, table.rows as u32)
                }
                None => {}
            }
        }
        let (is_whole, synced, tick) =
            (self.batch.executor.lends_memory(), self.synced.replace(store.seal()), store.tick);
        let mut loans = self.loans(store, |table, _, block, moved, rows| match synced {
            _ if is_whole && table != FREE => Some(Vec::new()),
            None => Some(stretches(rows, |_| true)),
            Some(synced) => {
                Some(block.changed_since(moved, rows, synced)).filter(|rows| !rows.is_empty())
            }
        });
        self.batch.reclaim(tick, &self.books, &self.constants, &mut loans)?;
        store.tables.iter_mut().for_each(|table| table.scratch.clear());
        Ok(())
    }

    /// Runs a lease, checks its receipts, and has the host follow. `steps` is where it is in
    /// [`Plan::steps`], and `carried` what the host's next turn must keep.
    pub fn run(
        &mut self,
        store: &mut Store,
        lease: Lease,
        steps: Range<usize>,
        carried: &[ColumnRef],
    ) -> Result<Result<Served, Failure>> {
        let (plan, served) = (self.batch.plan.clone(), self.batch.serve(lease)?);
        if let Some(failure) = served.failure {
            return Ok(Err(failure));
        }
        let report = served.reports.into_held().remove(0);
        let own = match lease {
            Lease::Setup => &plan.setup[..],
            Lease::Measure => &[],
            _ => &plan.tick[steps.start - plan.setup.len()..steps.end - plan.setup.len()],
        };
        let rounds = if let Lease::Ticks { .. } = lease { report.tick - store.tick } else { 1 };
        let (mut receipts, mut published) = (&report.receipts[..], Vec::new());
        for _ in 0..rounds {
            published.extend(audit::enter(&plan, own, &mut self.books, &mut receipts)?);
        }
        audit::close(&self.books, &report, receipts.len())?;
        let has_moved =
            report.receipts.iter().any(|receipt| receipt.births > 0 || receipt.deaths > 0);
        let moved =
            own.iter().flat_map(Step::changes).filter(|_| has_moved).map(|change| change.table);
        let moved: Vec<TableId> = if lease == Lease::Setup {
            (0..plan.tables.len()).map(TableId::new).collect()
        } else {
            moved.collect()
        };
        self.follow(store, own, (steps.start, steps.end), &moved, carried)?;
        store.tick = report.tick;
        Ok(Ok(Served { report, published }))
    }

    fn follow(
        &mut self,
        store: &mut Store,
        steps: &[Step],
        key: (usize, usize),
        moved: &[TableId],
        carried: &[ColumnRef],
    ) -> Result<()> {
        let (is_whole, now) = (self.batch.executor.lends_memory(), store.now);
        let links = &self.links;
        let written = self.written.entry(key).or_insert_with(|| {
            let written: Vec<Place> =
                steps.iter().flat_map(Step::writes).map(Place::Column).collect();
            let blocks = links.iter().enumerate().flat_map(|(table, link)| {
                link.iter().flat_map(move |link| {
                    link.places.iter().map(move |(id, places)| (table, *id, places))
                })
            });
            blocks
                .filter(|(.., places)| places.iter().any(|place| written.contains(place)))
                .map(|(table, id, _)| (table, id))
                .collect()
        });
        for ((at, table), link) in store.tables.iter_mut().enumerate().zip(links) {
            let Some(link) = link else { continue };
            let (is_moved, is_copied) = (
                link.id.map_or(!moved.is_empty(), |id| moved.contains(&id)),
                !is_whole || at == FREE,
            );
            let rows = link.id.map_or(self.books.free, |id| self.books.rows[id.index()]) as usize;
            if is_copied && is_moved {
                table.rows = 0;
                table.reserve(rows)?;
            }
            table.rows = rows;
            for (name, _) in link.scratch.iter().filter(|(_, column)| carried.contains(column)) {
                table.scratch.push(Block::new(
                    vec![name.clone()],
                    if is_copied { table.capacity } else { 0 },
                )?);
            }
            let is_changed = |id| {
                is_moved
                    || matches!(id, BlockId::Scratch(_))
                    || written.binary_search(&(at, id)).is_ok()
            };
            let mut is_behind = false;
            for (_, block) in table.blocks().1.filter(|(id, _)| is_changed(*id)) {
                (block.run_on, is_behind) = (now, true);
                block.missing = vec![
                    true;
                    if is_copied && !block.columns.is_empty() {
                        rows.div_ceil(CHUNK_ROWS)
                    } else {
                        0
                    }
                ];
            }
            table
                .parts
                .iter_mut()
                .enumerate()
                .filter(|(part, _)| is_changed(BlockId::Flags(*part)))
                .for_each(|(_, part)| part.holders = None);
            (table.is_behind, table.misses) = (table.is_behind || is_behind, 0);
            if table.role == super::store::Role::Kind && is_changed(BlockId::Ids) {
                (store.directory, store.has_orphans) =
                    (Default::default(), !store.sparse.is_empty());
            }
        }
        if self.links[FREE].is_some() {
            store.slots = self.books.slots;
        }
        self.synced = Some(store.seal());
        if is_whole {
            let mut loans = self.loans(store, |table, _, _, _, _| (table != FREE).then(Vec::new));
            self.batch.executor.lend(&mut loans)?;
            store.tables.iter_mut().for_each(super::store::Table::measure_capacity);
        }
        Ok(())
    }

    /// Copies to the host those missing chunks that are `wanted`, by table, block and chunk.
    pub fn fetch(
        &mut self,
        store: &mut Store,
        wanted: &dyn Fn(usize, BlockId, usize) -> bool,
    ) -> Result<()> {
        let mut loans = self.loans(store, |table, id, block, _, rows| {
            let is_due =
                |chunk| block.missing.get(chunk) == Some(&true) && wanted(table, id, chunk);
            Some(stretches(if block.missing.is_empty() { 0 } else { rows }, is_due))
                .filter(|rows| !rows.is_empty())
        });
        if !loans.is_empty() {
            self.batch.executor.lend(&mut loans)?;
        }
        for (at, table) in store.tables.iter_mut().enumerate().filter(|(_, table)| table.is_behind)
        {
            for (id, block) in table.blocks().1 {
                block
                    .missing
                    .iter_mut()
                    .enumerate()
                    .for_each(|(chunk, is_missing)| *is_missing &= !wanted(at, id, chunk));
                if !block.missing.contains(&true) {
                    block.missing.clear();
                }
            }
        }
        Ok(())
    }
}

/// Names repeat within a table, so each is numbered among its like.
fn carried_scratch(plan: &Plan, table: TableId) -> BTreeMap<String, ColumnRef> {
    let turns = plan
        .tick
        .iter()
        .filter_map(|step| if let Step::Host(turn) = step { Some(&turn.carried) } else { None });
    let named = |own: &ColumnRef| {
        let (earlier, name) = (
            &plan.table(table).columns[..own.column.index()],
            &plan.table(table).columns[own.column.index()],
        );
        (format!("{name} #{}", earlier.iter().filter(|other| *other == name).count()), *own)
    };
    turns.flatten().filter(|column| column.table == table).map(named).collect()
}

impl Engine {
    /// A carried column of the world's table, which must be on the host.
    pub fn carried_word(&self, store: &Store, column: ColumnId) -> u32 {
        let link = self.links[WORLD].as_ref().expect("every plan has the world's table");
        let is_own = |block: &&Block| {
            link.scratch.get(&block.names[0]).is_some_and(|own| own.column == column)
        };
        store.tables[WORLD].scratch.iter().find(is_own).expect("the turn carries it").columns[0][0]
    }
}
