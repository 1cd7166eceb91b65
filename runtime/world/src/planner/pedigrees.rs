//! Gives each newborn its parents, and tells the host of each life as it ends.

use myriad_kernel::ir::{Binary, Input, Op, Value};
use myriad_kernel::{Emitter, Variable};

use super::column_after;
use super::row::{Purpose, Row, id};
use super::structure::Outlet;
use crate::model::bookkeeping::LIFE_RECORD;
use crate::model::bookkeeping::PEDIGREE;
use crate::model::schema::Role;

/// What a row notes as its system runs, in a model that keeps a lineage.
#[derive(Clone, Copy)]
pub(super) struct Descent {
    /// The ids of the two parents of what it spawns.
    parents: [Variable; 4],
    pub ends: Variable,
}

impl Row<'_, '_> {
    pub(super) fn open_descent(&mut self, emitter: &mut Emitter) {
        if self.planner.model.manifest.lineage && self.purpose == Purpose::System {
            let zero = emitter.word(0);
            let [slot, generation] =
                if self.schema().holds_entities() { id(emitter) } else { [zero; 2] };
            let parents = [slot, generation, zero, zero].map(|word| emitter.variable(word));
            self.descent = Some(Descent { parents, ends: emitter.variable(Value::FALSE) });
        }
    }

    pub(super) fn descend_from(&self, emitter: &mut Emitter, parents: &[Value]) {
        let variables = self.descent.iter().flat_map(|descent| descent.parents);
        variables.zip(parents).for_each(|(variable, word)| emitter.set(variable, *word));
    }

    /// That of an entity which is spawned now. Those of init functions are founders.
    pub(super) fn pedigree(&self, emitter: &mut Emitter) -> Vec<Value> {
        let Some(Descent { parents, .. }) = self.descent else { return vec![emitter.word(0); 5] };
        let tick = emitter.emit(Op::Input(Input::Tick));
        let born = emitter.with_word(Binary::Add, tick, 1);
        parents.map(|variable| emitter.get(variable)).into_iter().chain([born]).collect()
    }

    pub(super) fn close_descent(&mut self, emitter: &mut Emitter) {
        let (Some(descent), Role::Kind(kind)) = (self.descent, self.schema().role) else { return };
        let (ends, first) = (emitter.get(descent.ends), self.schema().components[PEDIGREE]);
        if ends == Value::FALSE {
            return;
        }
        let events = &self.planner.model.manifest.events;
        let event =
            events.iter().position(|own| own.get_ref() == LIFE_RECORD).expect("it was added");
        let mut record = Vec::from(id(emitter));
        record.extend((0..5).map(|word| emitter.emit(Op::Load(column_after(first, word)))));
        record.push(emitter.word(kind as u32));
        let branch = emitter.open_branch(ends);
        self.push_record(emitter, Outlet::Events(event), &record);
        emitter.close_branch(branch);
    }
}
