//! Writes lives in the formats that phylogenetic tools read.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::Life;
use crate::Model;

/// The first line of a file in the ALife community's standard for phylogenies.
pub const CSV_HEADING: &str = "id,ancestor_list,origin_time,destruction_time,kind\n";

/// Writes the rows of such a file.
pub fn write_csv(
    model: &Model,
    lives: impl IntoIterator<Item = Life>,
    mut output: impl Write,
) -> io::Result<()> {
    let kinds = Vec::from_iter(model.declarations().manifest.kinds.keys());
    for Life { id, parents, born, died, kind } in lives {
        match parents {
            [0, 0] => write!(output, "{id},[none],"),
            [only, 0] | [0, only] => write!(output, "{id},[{only}],"),
            [first, second] => write!(output, "{id},\"[{first},{second}]\","),
        }?;
        let kind = kinds.get(kind as usize).map_or("", |name| name.get_ref());
        writeln!(output, "{born},{},{kind}", died.map_or(f64::INFINITY, f64::from))?;
    }
    Ok(())
}

/// Writes one tree in Newick's format. Each life is a node at its birth, under its first parent,
/// and founders hang from one root at tick 0.
pub fn write_newick(lives: &[Life], mut output: impl Write) -> io::Result<()> {
    let (root, mut nodes) = (lives.len(), nodes(lives));
    let mut at = root;
    // Lineages are deeper than any stack, so the walk follows links.
    loop {
        while nodes[at].first_child != NONE {
            output.write_all(b"(")?;
            at = std::mem::replace(&mut nodes[at].first_child, NONE);
        }
        let Node { id, length, next, is_last, .. } = nodes[at];
        if at == root {
            return output.write_all(b"root;\n");
        }
        write!(output, "n{id}:{length}{}", if is_last { ')' } else { ',' })?;
        at = next;
    }
}

const NONE: usize = usize::MAX;

/// All that the walk needs of a life, so that each costs it one miss of the cache.
#[derive(Clone, Copy)]
struct Node {
    id: u64,
    /// The ticks since its parent's birth.
    length: u32,
    first_child: usize,
    /// Its next sibling, or after the last its parent.
    next: usize,
    is_last: bool,
}

/// A node for each life, and then the root.
fn nodes(lives: &[Life]) -> Vec<Node> {
    let root = lives.len();
    let places: FxHashMap<u64, usize> = lives.iter().map(|life| life.id).zip(0..).collect();
    let node = |life: &Life| {
        let parent = life.parents.iter().find_map(|id| places.get(id)).copied().unwrap_or(root);
        Node { id: life.id, length: life.born, first_child: NONE, next: parent, is_last: true }
    };
    let last = Node { id: 0, length: 0, first_child: NONE, next: root, is_last: true };
    let mut nodes = Vec::from_iter(lives.iter().map(node).chain([last]));
    for at in (0..root).rev() {
        let parent = nodes[at].next;
        let sibling = std::mem::replace(&mut nodes[parent].first_child, at);
        let node = &mut nodes[at];
        node.length = node.length.saturating_sub(lives.get(parent).map_or(0, |parent| parent.born));
        if sibling != NONE {
            (node.next, node.is_last) = (sibling, false);
        }
    }
    nodes
}
