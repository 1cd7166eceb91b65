//! The fragments of every node of a view.

use std::sync::Arc;

use super::Fragment;
use crate::blocks::{Blocks, Item};
use crate::{Digest, Encoder, NodeView, View};

pub(super) struct Built<F> {
    pub fragment: F,
    /// Of all that it was made from.
    pub key: Digest,
    /// Of its bytes.
    pub digest: Digest,
}

/// A slot for each node, by id. In a plan, none is empty.
pub(super) type Slots<F> = Blocks<Option<Arc<Built<F>>>>;

impl<F> Item for Option<Arc<Built<F>>> {
    fn digest(&self) -> Digest {
        self.as_ref().map_or_else(Digest::default, |built| built.digest)
    }
}

/// The fragments of every node that one audience sees.
pub struct Plan<F> {
    pub(super) view: View,
    pub(super) context: Digest,
    pub(super) slots: Slots<F>,
}

impl<F: Fragment> Plan<F> {
    /// What it was compiled from.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// Each node with its fragment, by depth and then by id: sources come before what they feed.
    pub fn fragments(&self) -> impl Iterator<Item = (NodeView<'_>, &F)> {
        let order = self.view.frame.topology.order.iter();
        order.map(|&at| (self.view.at(at), &self.built(at).fragment))
    }

    /// The fragment of one node.
    pub fn fragment(&self, id: &str) -> Option<&F> {
        self.view.node(id).map(|node| &self.built(node.at).fragment)
    }

    /// The key under which that fragment is kept.
    pub fn cache_key(&self, id: &str) -> Option<Digest> {
        self.view.node(id).map(|node| self.built(node.at).key)
    }

    /// A hash of its fragments and all that they were made from.
    pub fn digest(&self) -> Digest {
        let mut encoder = self.header();
        self.slots.encode(&mut encoder);
        encoder.finish()
    }

    /// All of it as bytes, which are the same however it was compiled.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut encoder = self.header();
        for (node, fragment) in self.fragments() {
            fragment.encode(encoder.text(node.id()).digest(self.built(node.at).key));
        }
        encoder.0
    }

    fn header(&self) -> Encoder {
        let mut encoder = Encoder::new("myriad recipe plan 1");
        encoder.digest(self.context).digest(self.view.digest());
        encoder
    }

    fn built(&self, at: usize) -> &Built<F> {
        self.slots[at].as_ref().expect("a plan has every fragment")
    }
}
