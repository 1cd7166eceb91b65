//! All the memory of one world, and how much of it a given room takes.

use std::collections::BTreeMap;
use std::mem::{swap, take};
use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::Result;
use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, QueueId, TableId};
use myriad_world::executor::{Books, Room};
use myriad_world::plan::Plan;

use crate::column::{Column, Pages};
use crate::generate::{Binding, Mirrored, count_columns};
use crate::lasting::Lasting;
use crate::mirror::Mirror;
use crate::prelude::abi::MOST_LANES;

#[derive(Default)]
pub struct Storage {
    pub tables: Vec<Vec<Column>>,
    /// For each table, the rows that are marked dead, in one field.
    pub dead: Vec<List>,
    pub queues: Vec<List>,
    /// For each counted queue, how many records each parent pushes.
    pub tallies: Vec<Column>,
    /// The free list: each id's slot and generation.
    pub free: Column,
    /// The counts of each index, a byte for each cell. Its column holds only those too large.
    pub small_counts: BTreeMap<ColumnRef, Column>,
    pub mirrors: BTreeMap<TableId, Mirror>,
    /// If it has only some columns to itself, which. It borrows the others while it runs.
    lasting: Option<Arc<Lasting>>,
}

/// Records that chunks have written side by side, each into a part of its own.
#[derive(Default)]
pub struct List {
    /// A column for each word of a record.
    pub fields: Vec<Column>,
    /// The parts that hold records, in order.
    pub parts: Vec<Range<usize>>,
    /// While borrowed fields are away, the records of each in turn.
    set_aside: Vec<u32>,
}

impl List {
    pub fn count(&self) -> usize {
        self.parts.iter().map(Range::len).sum()
    }

    /// Moves its parts together, to the start of its fields.
    pub fn pack(&mut self) {
        let mut end = 0;
        for part in self.parts.drain(..) {
            for field in self.fields.iter_mut().filter(|_| part.start != end) {
                field.copy_within(part.clone(), end);
            }
            end += part.len();
        }
        self.parts.extend((end > 0).then_some(0..end));
    }
}

/// One of the columns in a [`Storage`].
#[derive(Clone, Copy)]
enum Place {
    Bound(Binding),
    Free,
}

impl Place {
    fn pages(self) -> Pages {
        match self {
            // Each chunk has room in a list for all of its rows, and most use little of it.
            Self::Bound(Binding::Dead(_) | Binding::Field(..)) => Pages::Small,
            _ => Pages::Huge,
        }
    }
}

impl Storage {
    pub fn new(plan: &Plan, room: &Room, lasting: Option<Arc<Lasting>>) -> Result<Self> {
        let columns = |count| std::iter::repeat_with(Column::default).take(count).collect();
        let list = |words| List { fields: columns(words), ..List::default() };
        let queues = (0..plan.queues.len()).map(|queue| plan.record_words(QueueId::new(queue)));
        let mut storage = Self {
            tables: plan.tables.iter().map(|table| columns(table.columns.len())).collect(),
            dead: plan.tables.iter().map(|table| list(table.holds_entities.into())).collect(),
            queues: queues.map(list).collect(),
            tallies: columns(plan.queues.len()),
            lasting,
            ..Self::default()
        };
        let empty = Books { rows: vec![0; plan.tables.len()], ..Books::default() };
        storage.grow(plan, room, &empty)?;
        Ok(storage)
    }

    /// Makes `room`, and keeps all that is in use.
    pub fn grow(&mut self, plan: &Plan, room: &Room, books: &Books) -> Result<()> {
        self.lists().for_each(List::pack);
        for (place, words) in layout(plan, room) {
            if self.borrowed(plan, place).is_some() {
                continue;
            }
            let kept = match place {
                Place::Bound(Binding::Column(column)) => books.rows[column.table.index()] as usize,
                Place::Bound(Binding::Dead(table)) => self.dead[table.index()].count(),
                Place::Bound(Binding::Field(queue, _)) => self.queues[queue.index()].count(),
                Place::Free => 2 * books.free as usize,
                Place::Bound(Binding::Tallies(_) | Binding::Mirror(_)) => 0,
                Place::Bound(Binding::SmallCounts(_)) => usize::MAX,
            };
            let column = match place {
                Place::Bound(binding) => self.bound(binding),
                Place::Free => &mut self.free,
            };
            column.grow_in(place.pages(), words, kept)?;
        }
        Ok(())
    }

    pub fn grow_mirrors(&mut self, mirrored: &Mirrored, room: &Room) -> Result<()> {
        mirrored.iter().try_for_each(|(table, columns)| {
            let mirror = self.mirrors.entry(*table).or_default();
            mirror.grow(padded_rows(room, table.index()), columns.len())
        })
    }

    fn lists(&mut self) -> impl Iterator<Item = &mut List> {
        self.dead.iter_mut().chain(&mut self.queues)
    }

    /// The place's binding, if its column is borrowed.
    fn borrowed(&self, plan: &Plan, place: Place) -> Option<Binding> {
        let Place::Bound(binding) = place else { return None };
        (!self.lasting.as_ref()?.includes(plan, binding)).then_some(binding)
    }

    /// Takes from `lent` the columns that it lacks, made large enough for `room`.
    pub fn borrow(
        &mut self,
        plan: &Plan,
        room: &Room,
        lent: &mut Vec<(Binding, Column)>,
    ) -> Result<()> {
        if self.lasting.is_none() {
            return Ok(());
        }
        let places = layout(plan, room).into_iter();
        let places = places.filter_map(|(place, words)| Some((self.borrowed(plan, place)?, words)));
        for (at, (binding, words)) in places.enumerate() {
            if at == lent.len() {
                lent.push((binding, Column::default()));
            }
            lent[at].1.grow_in(Place::Bound(binding).pages(), words, 0)?;
        }
        self.exchange(lent);
        for list in self.lists().filter(|list| !list.set_aside.is_empty()) {
            let (records, count) = (take(&mut list.set_aside), list.count());
            for (field, words) in list.fields.iter_mut().zip(records.chunks(count)) {
                field[..count].copy_from_slice(words);
            }
        }
        Ok(())
    }

    /// Undoes [`Storage::borrow`].
    pub fn give_back(&mut self, lent: &mut [(Binding, Column)]) {
        if self.lasting.is_none() {
            return;
        }
        for list in self.lists().filter(|list| !list.parts.is_empty()) {
            list.pack();
            let count = list.count();
            list.set_aside =
                Vec::from_iter(list.fields.iter().map(|field| &field[..count])).concat();
        }
        self.exchange(lent);
    }

    fn exchange(&mut self, lent: &mut [(Binding, Column)]) {
        lent.iter_mut().for_each(|(binding, column)| swap(self.bound(*binding), column));
    }

    pub fn bound(&mut self, binding: Binding) -> &mut Column {
        match binding {
            Binding::Column(at) => &mut self.tables[at.table.index()][at.column.index()],
            Binding::Dead(table) => &mut self.dead[table.index()].fields[0],
            Binding::Field(queue, word) => &mut self.queues[queue.index()].fields[word],
            Binding::SmallCounts(count) => self.small_counts.entry(count).or_default(),
            Binding::Tallies(queue) => &mut self.tallies[queue.index()],
            Binding::Mirror(table) => &mut self.mirrors.entry(table).or_default().records,
        }
    }

    /// The most memory that a world with this room takes, also while it grows to it.
    pub fn bytes(
        plan: &Plan,
        mirrored: &Mirrored,
        room: &Room,
        spare_words: impl Iterator<Item = u64>,
        chunk_rows: usize,
    ) -> u64 {
        /// A world's own structure, with its books and its report.
        const PER_WORLD: u64 = 1024;
        /// A list's structure, or a chunk's part of a list with its total.
        const PER_PART: u64 = 96;
        let sizes = layout(plan, room).into_iter().map(|(_, words)| words);
        let mirrors = mirrored.iter().flat_map(|(table, columns)| {
            Mirror::words(padded_rows(room, table.index()), columns.len())
        });
        let sizes = sizes.chain(spare_words).chain(mirrors).map(Column::bytes);
        // A column that grows is there twice for a moment.
        let (all, largest) = sizes.fold((0, 0), |(all, most), size| (all + size, size.max(most)));
        let chunks = room.rows.iter().max().map_or(0, |rows| *rows as usize / chunk_rows) + 1;
        let parts = (plan.tables.len() + plan.queues.len() + plan.readings.len()) * chunks;
        all + largest + PER_WORLD + 4 * plan.constants as u64 + PER_PART * parts as u64
    }
}

/// Kernels write whole vectors, also past the last row.
pub fn padded_rows(room: &Room, table: usize) -> u64 {
    u64::from(room.rows[table]).next_multiple_of(MOST_LANES as u64)
}

/// Each column of a world, with the words that it needs.
fn layout(plan: &Plan, room: &Room) -> Vec<(Place, u64)> {
    let rows = |table| padded_rows(room, table);
    let mut columns = vec![(Place::Free, 2 * u64::from(room.free))];
    let mut bind = |binding, words| columns.push((Place::Bound(binding), words));
    for (at, table) in plan.tables.iter().enumerate() {
        let id = TableId::new(at);
        for column in (0..table.columns.len()).map(ColumnId::new) {
            bind(Binding::Column(ColumnRef { table: id, column }), rows(at));
        }
        if table.holds_entities {
            bind(Binding::Dead(id), rows(at));
        }
    }
    for (at, queue) in plan.queues.iter().enumerate() {
        let (id, parents) = (QueueId::new(at), rows(queue.source.index()));
        let records = match queue.bound {
            Bound::AtMost(each) => u64::from(each) * parents,
            Bound::Counted => {
                bind(Binding::Tallies(id), parents);
                room.records[at].into()
            }
        };
        (0..plan.record_words(id)).for_each(|word| bind(Binding::Field(id, word), records));
    }
    for count in count_columns(plan) {
        bind(Binding::SmallCounts(count), rows(count.table.index()) / 4);
    }
    columns
}
