//! The loop over an entity's links, which are sorted by the slot of the end that they leave.

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Op, Value};
use myriad_kernel::{Emitter, Result, Run, Walk};

use super::listing::Showing;
use super::references::Directory;
use super::row::{self, Row};
use super::views::View;
use super::{Planner, column_after};
use crate::model::builtins::NetworkCall;
use crate::plan::{Resize, Size, Sort, SortSource, Step};

struct Links {
    columns: LinkColumns,
    showing: Showing,
    directory: Directory,
    end: [Value; 2],
}

struct LinkColumns {
    starts: ColumnRef,
    /// Of the end that a link leaves. A link outlives its ends, and their slots are used again.
    generation: ColumnRef,
    other: [ColumnRef; 2],
}

impl Row<'_, '_> {
    pub(super) fn network_call(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        at: usize,
        call: NetworkCall,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let end = match call {
            NetworkCall::Links => self.require_entity(name).map(|()| row::id(emitter).to_vec())?,
            NetworkCall::LinksOf => arguments.to_vec(),
            NetworkCall::Next => return Err(row::misused_next(name)),
        };
        Ok(self.loop_variable(
            emitter,
            &format!("{}_Link", self.planner.model.schema.networks[at].name),
            &end,
        ))
    }

    pub(super) fn links(&mut self, at: usize, variable: &[Value]) -> Box<dyn Walk> {
        self.uses.views.insert(View::Network(at));
        self.consult_directory(None);
        let (network, planner) = (&self.planner.model.schema.networks[at], &mut *self.planner);
        let (columns, showing) =
            (planner.link_columns(at), planner.showing(network.sorted, &network.links));
        Box::new(Links {
            columns,
            showing,
            directory: planner.directory(),
            end: [variable[0], variable[1]],
        })
    }
}

impl Planner<'_> {
    fn link_columns(&mut self, at: usize) -> LinkColumns {
        let network = &self.model.schema.networks[at];
        let [generation, slot, other_generation] = ["own end+1", "other end", "other end+1"]
            .map(|name| self.shared_scratch(network.sorted, name));
        LinkColumns {
            starts: self.shared_scratch(network.starts, "start"),
            generation,
            other: [slot, other_generation],
        }
    }

    pub(super) fn build_network(&mut self, at: usize) -> Result<()> {
        let (network, own) = (&self.model.schema.networks[at], self.link_columns(at));
        let shown: Vec<ColumnId> = self.showing(network.sorted, &network.links).columns().collect();
        let mut sources = Vec::new();
        for table in network.links.iter().copied() {
            let shown = self.source_columns(table, network.sorted, &shown)?;
            let [from, to] = network
                .ends
                .each_ref()
                .map(|end| self.origin(table, end).expect("a link has both ends"));
            for (near, far) in
                [(from, to), (to, from)].into_iter().take(if network.is_directed { 1 } else { 2 })
            {
                let columns =
                    [&[column_after(near, 1), far, column_after(far, 1)], &shown[..]].concat();
                sources.push(SortSource { table, key: near, columns });
            }
        }
        let columns = [own.generation, own.other[0], own.other[1]]
            .into_iter()
            .map(|own| own.column)
            .chain(shown)
            .collect();
        self.push(Step::Resize(Resize { table: network.starts, size: Size::Slots }))?;
        self.sort(Sort {
            needed_every: 1,
            sources,
            target: network.sorted,
            columns,
            starts: own.starts,
            shift: None,
        })
    }
}

impl Walk for Links {
    fn next_run(&self, emitter: &mut Emitter) -> Result<Run> {
        // Nobody has the slot 0 too, which need not have been issued.
        let (is_somebody, [slot, _]) = (emitter.word_to_bool(self.end[1]), self.end);
        let width = emitter.bool_to_word(is_somebody);
        let [start, end] = [slot, emitter.binary(Binary::Add, slot, width)]
            .map(|row| emitter.emit(Op::Gather { source: self.columns.starts, row }));
        Ok(Run { start, end, is_last: Value::TRUE })
    }

    fn visit(&self, emitter: &mut Emitter, row: Value) -> Result<(Value, Vec<Value>)> {
        let generation = emitter.emit(Op::Gather { source: self.columns.generation, row });
        let other = self.columns.other.map(|source| emitter.emit(Op::Gather { source, row }));
        let (is_own, leads_somewhere) = (
            emitter.binary(Binary::Equal, generation, self.end[1]),
            self.directory.is_alive(emitter, other),
        );
        let is_found = emitter.binary(Binary::Both, is_own, leads_somewhere);
        Ok((is_found, [&self.end[..], &other, &self.showing.read(emitter, row)].concat()))
    }
}
