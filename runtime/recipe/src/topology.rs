//! What feeds what. Nodes go by their positions in the order of their ids.

use std::collections::BTreeMap;

use crate::Audience;

/// What stays the same about a node when a parameter is edited.
#[derive(Clone)]
pub(crate) struct Vertex {
    pub id: String,
    pub kind: usize,
    pub audience: Audience,
    /// Sorted.
    pub links: Vec<Link>,
}

/// An edge, as the node at its end holds it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Link {
    pub input: usize,
    pub source: usize,
    pub output: usize,
}

/// A graph that is known to have no cycle.
pub(crate) struct Topology {
    pub vertices: Vec<Vertex>,
    /// For each node, the end of each edge that leaves it.
    pub dependents: Vec<Vec<usize>>,
    /// For each node, the edges in the longest chain that ends at it.
    pub depths: Vec<usize>,
    /// Every node, by depth and then by id.
    pub order: Vec<usize>,
}

impl Topology {
    /// Fails with the ids around each of some cycles, in the direction of the edges.
    pub fn new(vertices: Vec<Vertex>) -> Result<Self, Vec<Vec<String>>> {
        let mut dependents = vec![Vec::new(); vertices.len()];
        for (at, vertex) in vertices.iter().enumerate() {
            vertex.links.iter().for_each(|link| dependents[link.source].push(at));
        }
        let mut awaited: Vec<usize> = vertices.iter().map(|vertex| vertex.links.len()).collect();
        let mut ready: Vec<usize> = (0..vertices.len()).filter(|&at| awaited[at] == 0).collect();
        let mut depths = vec![0; vertices.len()];
        while let Some(at) = ready.pop() {
            for &dependent in &dependents[at] {
                depths[dependent] = depths[dependent].max(depths[at] + 1);
                awaited[dependent] -= 1;
                if awaited[dependent] == 0 {
                    ready.push(dependent);
                }
            }
        }
        if awaited.iter().any(|&count| count > 0) {
            return Err(cycles(&vertices, &awaited));
        }
        let mut order: Vec<usize> = (0..vertices.len()).collect();
        order.sort_by_key(|&at| depths[at]);
        Ok(Self { vertices, dependents, depths, order })
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.vertices.binary_search_by(|vertex| vertex.id.as_str().cmp(id)).ok()
    }
}

/// A node that never became ready has a source that did not either, so a walk back through such
/// sources must meet itself, or an earlier walk.
fn cycles(vertices: &[Vertex], awaited: &[usize]) -> Vec<Vec<String>> {
    let is_stuck = |at: &usize| awaited[*at] > 0;
    let mut is_walked = vec![false; vertices.len()];
    let mut cycles = Vec::new();
    for mut at in (0..vertices.len()).filter(is_stuck) {
        let mut walk = Vec::new();
        while !std::mem::replace(&mut is_walked[at], true) {
            walk.push(at);
            let mut sources = vertices[at].links.iter().map(|link| link.source);
            at = sources.find(is_stuck).expect("a stuck node has a stuck source");
        }
        if let Some(start) = walk.iter().position(|&walked| walked == at) {
            let cycle = &mut walk[start..];
            cycle.reverse();
            let least = (0..cycle.len()).min_by_key(|&step| cycle[step]).unwrap_or(0);
            cycle.rotate_left(least);
            cycles.push(cycle.iter().map(|&at| vertices[at].id.clone()).collect());
        }
    }
    cycles
}

/// Nodes that are yet to be visited, handed out a depth at a time. No node of one such ready set
/// feeds another.
pub(crate) struct Frontier<'a> {
    topology: &'a Topology,
    by_depth: BTreeMap<usize, Vec<usize>>,
}

impl<'a> Frontier<'a> {
    pub fn new(topology: &'a Topology, nodes: impl IntoIterator<Item = usize>) -> Self {
        let mut frontier = Self { topology, by_depth: BTreeMap::new() };
        frontier.add(nodes);
        frontier
    }

    pub fn add_dependents_of(&mut self, at: usize) {
        let topology = self.topology;
        self.add(topology.dependents[at].iter().copied());
    }

    fn add(&mut self, nodes: impl IntoIterator<Item = usize>) {
        for at in nodes {
            self.by_depth.entry(self.topology.depths[at]).or_default().push(at);
        }
    }

    pub fn next_ready_set(&mut self) -> Option<Vec<usize>> {
        let (_, mut ready) = self.by_depth.pop_first()?;
        ready.sort_unstable();
        ready.dedup();
        Some(ready)
    }
}
