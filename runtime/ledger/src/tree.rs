//! A persistent Merkle radix tree from numbers to bytes.
//!
//! Its shape follows from its keys alone, so its hash ignores the order of edits, and is as hard to
//! collide as BLAKE3. An edit makes a new tree that shares all that it did not touch.

use std::sync::Arc;

use crate::digest::Domain;
use crate::wire::{Item, Items, Put};

/// So many items or fewer are one leaf.
const LEAF_ITEMS: u64 = 16;

#[derive(Clone, Default)]
pub(crate) struct Tree(Option<Link>);

/// The hash and the count lie with the parent, which needs them without the child's memory.
#[derive(Clone)]
struct Link {
    hash: [u8; 32],
    count: u64,
    node: Node,
}

#[derive(Clone)]
enum Node {
    /// The items, exactly as they are hashed.
    Leaf(Arc<[u8]>),
    Branch(Arc<Branch>),
}

struct Branch {
    /// The least key that the second side could have. Its lowest set bit tells the sides apart.
    split: u64,
    sides: [Link; 2],
}

/// Replaces what a key has, which must be `old`.
#[derive(Clone, Copy)]
pub(crate) struct Edit<'e> {
    pub key: u64,
    pub old: Option<&'e [u8]>,
    pub new: Option<&'e [u8]>,
}

/// The key of the first edit whose `old` was not what the tree had.
pub(crate) struct Mismatch(pub u64);

impl Tree {
    /// The count and the hash, unless it is empty.
    pub fn summary(&self) -> Option<(u64, [u8; 32])> {
        self.0.as_ref().map(|link| (link.count, link.hash))
    }

    pub fn get(&self, key: u64) -> Option<&[u8]> {
        let mut link = self.0.as_ref()?;
        loop {
            match &link.node {
                Node::Branch(branch) => link = &branch.sides[usize::from(key >= branch.split)],
                Node::Leaf(items) => return Some(Items(items).find(|item| item.0 == key)?.1),
            }
        }
    }

    /// By ascending key.
    pub fn iter(&self) -> impl Iterator<Item = Item<'_>> {
        let mut waiting = Vec::from_iter(&self.0);
        let leaves = std::iter::from_fn(move || {
            loop {
                match &waiting.pop()?.node {
                    Node::Branch(branch) => waiting.extend(branch.sides.iter().rev()),
                    Node::Leaf(items) => return Some(Items(items)),
                }
            }
        });
        leaves.flatten()
    }

    /// The keys of the edits must ascend.
    pub fn edited(&self, edits: &[Edit]) -> Result<Self, Mismatch> {
        Editor::default().edit(self.0.as_ref(), edits).map(Self)
    }
}

/// Buffers that serve every leaf in turn.
#[derive(Default)]
struct Editor<'t> {
    merged: Vec<Item<'t>>,
    bytes: Vec<u8>,
}

impl<'t> Editor<'t> {
    fn edit(
        &mut self,
        link: Option<&'t Link>,
        edits: &[Edit<'t>],
    ) -> Result<Option<Link>, Mismatch> {
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else {
            return Ok(link.cloned());
        };
        let branch = match link.map(|link| &link.node) {
            Some(Node::Branch(branch)) => branch,
            Some(Node::Leaf(items)) => return self.edit_leaf(Items(items), edits),
            None => return self.edit_leaf(Items::default(), edits),
        };
        // Edits outside the branch's span put a new branch above it.
        let split = split_between(first.key.min(branch.split - 1), last.key.max(branch.split));
        let sides = match branch.split.cmp(&split) {
            std::cmp::Ordering::Equal => branch.sides.each_ref().map(Some),
            std::cmp::Ordering::Less => [link, None],
            std::cmp::Ordering::Greater => [None, link],
        };
        let (low, high) = edits.split_at(edits.partition_point(|edit| edit.key < split));
        Ok(match (self.edit(sides[0], low)?, self.edit(sides[1], high)?) {
            (Some(low), Some(high)) => Some(join(split, [low, high])),
            (low, high) => low.or(high),
        })
    }

    fn edit_leaf(
        &mut self,
        items: Items<'t>,
        edits: &[Edit<'t>],
    ) -> Result<Option<Link>, Mismatch> {
        let (mut items, merged) = (items.peekable(), &mut self.merged);
        merged.clear();
        for edit in edits {
            while let Some(item) = items.next_if(|item| item.0 < edit.key) {
                merged.push(item);
            }
            if items.next_if(|item| item.0 == edit.key).map(|item| item.1) != edit.old {
                return Err(Mismatch(edit.key));
            }
            merged.extend(edit.new.map(|value| (edit.key, value)));
        }
        merged.extend(items);
        Ok((!merged.is_empty()).then(|| build(merged, &mut self.bytes)))
    }
}

/// `high`, without the bits below the highest in which it differs from `low`.
fn split_between(low: u64, high: u64) -> u64 {
    high & u64::MAX << (low ^ high).ilog2()
}

fn build(items: &[Item], bytes: &mut Vec<u8>) -> Link {
    if items.len() as u64 <= LEAF_ITEMS {
        bytes.clear();
        items.iter().for_each(|item| bytes.put_item(*item));
        return leaf(items.len() as u64, bytes);
    }
    let split = split_between(items[0].0, items[items.len() - 1].0);
    let (low, high) = items.split_at(items.partition_point(|item| item.0 < split));
    join(split, [build(low, bytes), build(high, bytes)])
}

fn leaf(count: u64, items: &[u8]) -> Link {
    Link { hash: Domain::LEAF.hash(items), count, node: Node::Leaf(items.into()) }
}

fn join(split: u64, sides: [Link; 2]) -> Link {
    let count = sides[0].count + sides[1].count;
    if let (..=LEAF_ITEMS, Node::Leaf(low), Node::Leaf(high)) =
        (count, &sides[0].node, &sides[1].node)
    {
        return leaf(count, &[&low[..], high].concat());
    }
    let hash = Domain::BRANCH.hash([sides[0].hash, sides[1].hash].as_flattened());
    Link { hash, count, node: Node::Branch(Arc::new(Branch { split, sides })) }
}
