//! The counts that a plan's steps keep.

use super::Plan;

/// The counts that describe a world's structure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Books {
    /// The rows of each table.
    pub rows: Vec<u32>,
    /// How many slots have ever been issued. The next fresh one has this number.
    pub slots: u32,
    /// How many ids wait in the free list.
    pub free: u32,
}

impl Books {
    /// Takes the host's counts, and keeps the sizes of derived tables.
    pub fn follow(&mut self, plan: &Plan, hosts: &Books) {
        let tables = self.rows.iter_mut().zip(&hosts.rows).zip(&plan.tables);
        tables.filter(|(_, table)| !table.is_derived).for_each(|((own, rows), _)| *own = *rows);
        (self.slots, self.free) = (hosts.slots, hosts.free);
    }

    /// As others see them, with derived tables empty.
    pub fn public(&self, plan: &Plan) -> Self {
        let tables = self.rows.iter().zip(&plan.tables);
        let rows = tables.map(|(rows, table)| if table.is_derived { 0 } else { *rows });
        Self { rows: rows.collect(), ..*self }
    }
}
