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
    let (root, places): (usize, FxHashMap<u64, usize>) =
        (lives.len(), lives.iter().map(|life| life.id).zip(0..).collect());
    let parent =
        |at: usize| lives[at].parents.iter().find_map(|id| places.get(id)).copied().unwrap_or(root);
    // Lineages are deeper than any stack, so the walk follows links.
    let (mut first_child, mut next_sibling) = (vec![None; root + 1], vec![None; root]);
    for at in (0..root).rev() {
        next_sibling[at] = first_child[parent(at)].replace(at);
    }
    let mut at = root;
    loop {
        while let Some(child) = first_child[at].take() {
            output.write_all(b"(")?;
            at = child;
        }
        if at == root {
            return output.write_all(b"root;\n");
        }
        let since = lives.get(parent(at)).map_or(0, |parent| parent.born);
        write!(output, "n{}:{}", lives[at].id, lives[at].born.saturating_sub(since))?;
        output.write_all(if next_sibling[at].is_some() { b"," } else { b")" })?;
        at = next_sibling[at].unwrap_or_else(|| parent(at));
    }
}
