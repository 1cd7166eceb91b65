//! The host's copy of one table.

use std::ops::Range;

use atomic_refcell::AtomicRefCell;
use myriad_kernel::{Code, Error, Result};

use super::block::{Block, CHUNK_ROWS, Generation, Marks};
use crate::ecs::Entity;
use crate::ecs::registry::{Label, LabelId};
use crate::model::bookkeeping;
use crate::model::schema::{MOST_COLUMNS, flag_name};
use crate::plan::MOST_ROWS;
use crate::planner::column_names;

const NO_PART: u16 = u16::MAX;
const LEAST_CAPACITY: usize = 16;

/// In the order in which a digest takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Free,
    World,
    Grid,
    Kind,
    Content,
    /// Rows that only the runtime reads, such as a time series.
    Other,
}

/// One label's share of a table.
pub(crate) struct Part {
    pub label: LabelId,
    pub words: usize,
    /// Its words, and then its two stamps if it is tracked. Systems that run side by side borrow it.
    pub values: AtomicRefCell<Block>,
    /// Which rows have it, unless all do.
    pub flags: Option<Block>,
    /// How many flags are set, unless a kernel has changed them since they were counted.
    pub holders: Option<usize>,
    /// What a newborn has, if it has the label.
    pub first: Option<Vec<u32>>,
}

impl Part {
    #[inline]
    pub fn has(&self, row: usize) -> bool {
        self.flags.as_ref().is_none_or(|flags| flags.columns[0][row] != 0)
    }
}

/// Names a block for as long as its table lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BlockId {
    Ids,
    Values(usize),
    Flags(usize),
    Extra(usize),
    Scratch(usize),
}

pub(crate) struct Table {
    pub name: String,
    pub role: Role,
    /// Whether a manifest of a plugin declares it, so that the world's own must not.
    pub is_foreign: bool,
    pub rows: usize,
    /// Every column holds at least so many.
    pub capacity: usize,
    /// Slots and generations, in a kind or the free list.
    pub ids: Block,
    /// Those that a newborn has come first, in the order declared.
    pub parts: Vec<Part>,
    /// The runtime's own state, a column each.
    pub extras: Vec<Block>,
    /// What a kernel has left for a later one, during a turn of the host's.
    pub scratch: Vec<Block>,
    /// The chunks in which the host has added or moved rows.
    pub moved: Marks,
    /// Whether any block may have chunks missing, or flags uncounted.
    pub is_behind: bool,
    /// How often since the device last ran a single chunk has been fetched.
    pub misses: u32,
    part_of: Vec<u16>,
}

impl Table {
    pub fn new(name: String, role: Role) -> Self {
        let names = if matches!(role, Role::Kind | Role::Free) {
            vec!["id".into(), "id+1".into()]
        } else {
            Vec::new()
        };
        let (parts, extras, scratch, moved, part_of) = Default::default();
        let ids = Block::new(names, 0).expect("it takes no memory");
        Self {
            name,
            role,
            is_foreign: false,
            rows: 0,
            capacity: 0,
            ids,
            parts,
            extras,
            scratch,
            moved,
            is_behind: false,
            misses: 0,
            part_of,
        }
    }

    /// A table of the same shape, with no rows.
    pub fn emptied(&self) -> Self {
        let empty = |block: &Block| Block::new(block.names.clone(), 0).expect("it takes no memory");
        let part = |part: &Part| Part {
            values: empty(&part.values.borrow()).into(),
            flags: part.flags.as_ref().map(empty),
            holders: Some(0),
            first: part.first.clone(),
            ..*part
        };
        let (parts, extras) =
            (self.parts.iter().map(part).collect(), self.extras.iter().map(empty).collect());
        Self {
            is_foreign: self.is_foreign,
            parts,
            extras,
            part_of: self.part_of.clone(),
            ..Self::new(self.name.clone(), self.role)
        }
    }

    #[inline]
    pub fn part_index(&self, label: LabelId) -> Option<usize> {
        self.part_of.get(label.index()).filter(|at| **at != NO_PART).map(|at| usize::from(*at))
    }

    #[inline]
    pub fn part(&self, label: LabelId) -> Option<&Part> {
        self.parts.get(usize::from(*self.part_of.get(label.index())?))
    }

    #[inline]
    pub fn part_mut(&mut self, label: LabelId) -> Option<&mut Part> {
        self.parts.get_mut(usize::from(*self.part_of.get(label.index())?))
    }

    #[inline]
    pub fn entity(&self, row: usize) -> Entity {
        match &self.ids.columns[..] {
            [slots, generations] => Entity { slot: slots[row], generation: generations[row] },
            _ => Entity::NONE,
        }
    }

    /// Makes room for a label, which every row has if `first` is given, and otherwise none.
    pub fn add_part(
        &mut self,
        id: LabelId,
        label: &Label,
        first: Option<Vec<u32>>,
    ) -> Result<usize> {
        if first.is_some() {
            label.definition.refuse_if_owned()?;
        }
        let words = self.parts.iter().map(|part| part.words).sum::<usize>() + label.words;
        if words > MOST_COLUMNS {
            let message = format!(
                "the components of `{}` would hold {words} words, and the limit is {MOST_COLUMNS}",
                self.name
            );
            return Err(Error::new(Code::Limit, message)
                .help("keep bulk data in more rows, or in a sparse component"));
        }
        let definition = &label.definition;
        let names = definition.layout.fields.iter().flat_map(|field| {
            column_names(
                &format!("{}.{}", label.name(), field.path),
                field.scalar,
                definition.metadata.presentation,
            )
        });
        let mut values = Block::new(names.collect(), self.capacity)?;
        values
            .columns
            .iter_mut()
            .zip(first.iter().flatten())
            .for_each(|(column, word)| column[..self.rows].fill(*word));
        let flags = first
            .is_none()
            .then(|| Block::new(vec![flag_name(label.name())], self.capacity))
            .transpose()?;
        self.part_of.resize(self.part_of.len().max(id.index() + 1), NO_PART);
        self.part_of[id.index()] = self.parts.len() as u16;
        self.parts.push(Part {
            label: id,
            words: label.words,
            values: values.into(),
            flags,
            holders: Some(0),
            first,
        });
        self.stamp_part(self.parts.len() - 1, label).map(|()| self.parts.len() - 1)
    }

    /// Gives a part its stamps, if its label is tracked.
    pub fn stamp_part(&mut self, part: usize, label: &Label) -> Result<()> {
        let values = self.parts[part].values.get_mut();
        if label.is_tracked && self.role != Role::Content && values.columns.len() == label.words {
            bookkeeping::stamps(label.name())
                .into_iter()
                .try_for_each(|name| values.add_column(name, self.capacity))?;
        }
        Ok(())
    }

    /// Lets rows lose a label that all have.
    pub fn make_optional(&mut self, part: usize, name: &str) -> Result<()> {
        let mut flags = Block::new(vec![flag_name(name)], self.capacity)?;
        flags.columns[0][..self.rows].fill(1);
        (self.parts[part].flags, self.parts[part].holders) = (Some(flags), Some(self.rows));
        Ok(())
    }

    #[inline]
    pub fn each_block(&mut self, mut visit: impl FnMut(BlockId, &mut Block)) {
        visit(BlockId::Ids, &mut self.ids);
        for (at, part) in self.parts.iter_mut().enumerate() {
            visit(BlockId::Values(at), part.values.get_mut());
            part.flags.iter_mut().for_each(|flags| visit(BlockId::Flags(at), flags));
        }
        self.extras.iter_mut().enumerate().for_each(|(at, block)| visit(BlockId::Extra(at), block));
        self.scratch
            .iter_mut()
            .enumerate()
            .for_each(|(at, block)| visit(BlockId::Scratch(at), block));
    }

    /// Every block, with the marks of the table itself.
    pub fn blocks(&mut self) -> (&Marks, impl Iterator<Item = (BlockId, &mut Block)>) {
        let parts = self.parts.iter_mut().enumerate().flat_map(|(at, part)| {
            let flags = part.flags.as_mut().map(|flags| (BlockId::Flags(at), flags));
            [(BlockId::Values(at), part.values.get_mut())].into_iter().chain(flags)
        });
        let extras =
            self.extras.iter_mut().enumerate().map(|(at, block)| (BlockId::Extra(at), block));
        let scratch =
            self.scratch.iter_mut().enumerate().map(|(at, block)| (BlockId::Scratch(at), block));
        (
            &self.moved,
            [(BlockId::Ids, &mut self.ids)].into_iter().chain(parts).chain(extras).chain(scratch),
        )
    }

    #[inline]
    pub fn reserve(&mut self, rows: usize) -> Result<()> {
        if rows <= self.capacity { Ok(()) } else { self.grow(rows) }
    }

    #[cold]
    fn grow(&mut self, rows: usize) -> Result<()> {
        if rows > MOST_ROWS as usize {
            let message =
                format!("`{}` would have {rows} rows, and the limit is {MOST_ROWS}", self.name);
            return Err(
                Error::new(Code::Limit, message).help("check that the population is bounded")
            );
        }
        let (capacity, kept) =
            (rows.max(2 * self.capacity).clamp(LEAST_CAPACITY, MOST_ROWS as usize), self.rows);
        self.blocks().1.try_for_each(|(_, block)| block.reserve(capacity, kept))?;
        self.moved.reserve(capacity);
        self.capacity = capacity;
        Ok(())
    }

    /// Call it once an executor has handed over columns of its own.
    pub fn measure_capacity(&mut self) {
        let lengths =
            self.blocks().1.flat_map(|(_, block)| block.columns.iter().map(|column| column.len()));
        let capacity = lengths.min().unwrap_or(self.capacity.max(self.rows));
        self.blocks().1.for_each(|(_, block)| block.written.reserve(capacity));
        self.moved.reserve(capacity);
        self.capacity = capacity;
    }

    /// The bytes of one row.
    pub fn row_bytes(&mut self) -> u64 {
        self.blocks().1.map(|(_, block)| 4 * block.columns.len() as u64).sum()
    }

    /// Adds the rows that are reserved and whose ids are written. Each part but those `given`
    /// gets what a newborn has; those that are given have been written.
    #[inline]
    pub fn append(&mut self, rows: Range<usize>, given: &[usize], stamp: u32, now: Generation) {
        let fill = |column: &mut [u32], word| match &mut column[rows.clone()] {
            [only] => *only = word,
            all => all.fill(word),
        };
        for (at, part) in self.parts.iter_mut().enumerate() {
            let (is_given, columns) = (given.contains(&at), &mut part.values.get_mut().columns);
            let (words, stamps) = columns.split_at_mut(part.words);
            for (word, column) in words.iter_mut().enumerate().filter(|_| !is_given) {
                fill(column, part.first.as_ref().map_or(0, |first| first[word]));
            }
            stamps.iter_mut().for_each(|column| fill(column, stamp));
            if let Some(flags) = &mut part.flags {
                let has = is_given || part.first.is_some();
                fill(&mut flags.columns[0], has.into());
                part.holders =
                    part.holders.map(|holders| holders + if has { rows.len() } else { 0 });
            }
        }
        self.scratch.iter_mut().for_each(|block| fill(&mut block.columns[0], 0));
        if rows.len() == 1 {
            self.moved.touch(rows.start, now)
        } else {
            self.moved.touch_all(rows.clone(), now)
        }
        self.rows = rows.end;
    }

    /// Drops the `dead` rows, by copying each `(to, from)` in turn and cutting the table short.
    #[inline]
    pub fn close(&mut self, dead: &[u32], moves: &[(u32, u32)], now: Generation) {
        for part in &mut self.parts {
            if let Some((flags, holders)) = part.flags.as_ref().zip(part.holders.as_mut()) {
                *holders -=
                    dead.iter().map(|row| flags.columns[0][*row as usize] as usize).sum::<usize>();
            }
        }
        self.each_block(|_, block| {
            for column in &mut block.columns {
                let words = &mut **column;
                moves.iter().for_each(|(to, from)| words[*to as usize] = words[*from as usize]);
            }
        });
        self.rows -= dead.len();
        let chunks = &mut self.moved.chunks[..];
        moves.iter().for_each(|(to, _)| chunks[*to as usize / CHUNK_ROWS] = now);
        self.moved.latest = now;
        // The chunk that now ends the table has changed too.
        if self.rows < self.capacity {
            self.moved.touch(self.rows, now);
        }
    }

    /// Counts the flags that the host has and a kernel has changed.
    pub fn count_holders(&mut self) {
        for part in self.parts.iter_mut().filter(|part| part.holders.is_none()) {
            let flags = part.flags.as_ref().filter(|flags| flags.missing.is_empty());
            part.holders =
                flags.map(|flags| flags.columns[0][..self.rows].iter().sum::<u32>() as usize);
        }
        let is_behind = self.blocks().1.any(|(_, block)| !block.missing.is_empty());
        self.is_behind = is_behind;
    }

    /// One of the runtime's own columns, by name.
    pub fn extra(&self, name: &str) -> Option<usize> {
        self.extras.iter().position(|block| block.names[0] == name)
    }
}
