//! How two graphs differ, found from their digests.

use crate::{NodeView, View};

/// How deep a change goes. Each class may also hold changes of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// The graphs are the same.
    #[default]
    None,
    /// Only values of parameters differ.
    Parameter,
    /// Nodes, their kinds or audiences, edges, exports or constraints differ.
    Topology,
    /// The registries differ, or the views are for different audiences.
    Schema,
}

/// What changed from one view to another. Each list holds ids, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// The class of the change.
    pub change: Change,
    /// Nodes that only the new view has.
    pub added: Vec<String>,
    /// Nodes that only the old view has.
    pub removed: Vec<String>,
    /// Nodes of both whose own digests differ.
    pub changed: Vec<String>,
    /// Nodes of both whose subgraph digests differ: the changed ones, and their dependents.
    pub affected: Vec<String>,
}

impl View {
    /// The class of the change from this view to a newer one, in constant time.
    pub fn change_to(&self, new: &View) -> Change {
        if self.frame.registry.digest() != new.frame.registry.digest()
            || self.audience() != new.audience()
        {
            Change::Schema
        } else if self.frame.shape != new.frame.shape {
            Change::Topology
        } else if self.digest() != new.digest() {
            Change::Parameter
        } else {
            Change::None
        }
    }

    /// What changed from this view to a newer one.
    pub fn diff(&self, new: &View) -> Diff {
        let change = self.change_to(new);
        let mut diff = Diff { change, ..Diff::default() };
        if change <= Change::Parameter {
            for at in self.entries.differences(&new.entries) {
                diff.compare(self.at(at), new.at(at));
            }
            return diff;
        }
        for (node, old) in new.paired_with(self) {
            match old {
                Some(old) => diff.compare(old, node),
                None => diff.added.push(node.id().into()),
            }
        }
        let gone = self.paired_with(new).filter(|(_, new)| new.is_none());
        diff.removed.extend(gone.map(|(old, _)| old.id().into()));
        diff
    }

    /// Each node, with its namesake in another view.
    pub(crate) fn paired_with<'a>(
        &'a self,
        other: &'a View,
    ) -> impl Iterator<Item = (NodeView<'a>, Option<NodeView<'a>>)> {
        let mut others = other.nodes().peekable();
        self.nodes().map(move |node| {
            while others.next_if(|other| other.id() < node.id()).is_some() {}
            (node, others.next_if(|other| other.id() == node.id()))
        })
    }
}

impl Diff {
    fn compare(&mut self, old: NodeView, new: NodeView) {
        if old.digest() != new.digest() {
            self.changed.push(new.id().into());
        }
        if old.subgraph_digest() != new.subgraph_digest() {
            self.affected.push(new.id().into());
        }
    }
}
