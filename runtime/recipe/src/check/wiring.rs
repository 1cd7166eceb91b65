//! Checks edges and exports against the ports that they name.

use std::collections::{HashMap, HashSet};

use crate::registry::Port;
use crate::topology::{Link, Vertex};
use crate::{Arity, Code, Diagnostic, Edge, Export, Kind, Member, Node, Registry};

/// In a larger graph, a search for the closest id to each wrong one could take minutes.
const MOST_IDS_TO_SEARCH: usize = 256;

pub(super) struct Wiring<'a> {
    registry: &'a Registry,
    nodes: &'a [&'a Node],
    /// Each node's kind, unless it has been reported as unknown.
    kinds: &'a [Option<usize>],
    positions: HashMap<&'a str, usize>,
    found: &'a mut Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
enum Side {
    Input,
    Output,
}

/// A port that exists.
struct End<'a> {
    node: usize,
    at: usize,
    port: &'a Port,
}

impl<'a> Wiring<'a> {
    pub fn new(
        registry: &'a Registry,
        nodes: &'a [&'a Node],
        kinds: &'a [Option<usize>],
        found: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let positions = nodes.iter().enumerate().map(|(at, node)| (node.id.as_str(), at)).collect();
        Self { registry, nodes, kinds, positions, found }
    }

    pub fn export(&mut self, export: &Export) {
        let path = || format!("interface.{}", export.name);
        if let Some(from) = self.end(&export.from, Side::Output, &path) {
            self.agrees(&export.from, from.port, &export.port_type, &path);
        }
    }

    /// The nodes, with those edges that are sound.
    pub fn connect(mut self, edges: &[Edge]) -> Vec<Vertex> {
        let mut links = vec![Vec::new(); self.nodes.len()];
        // An input with a bad edge is not also reported as having none.
        let mut spoilt = HashSet::new();
        for edge in edges {
            let path = || input_path(&edge.to.node, &edge.to.name);
            let from = self.end(&edge.from, Side::Output, &path);
            let Some(to) = self.end(&edge.to, Side::Input, &path) else { continue };
            match from.filter(|from| self.agrees(&edge.from, from.port, &to.port.port_type, &path))
            {
                Some(from) => {
                    links[to.node].push(Link { input: to.at, source: from.node, output: from.at });
                }
                None => _ = spoilt.insert((to.node, to.at)),
            }
        }
        let vertex = |(at, mut links): (usize, Vec<Link>)| {
            links.sort_unstable();
            let ports = self.kind(at).map_or(&[][..], |kind| &kind.inputs);
            for (input, port) in ports.iter().enumerate() {
                let start = links.partition_point(|link| link.input < input);
                let end = links.partition_point(|link| link.input <= input);
                if start < end || !spoilt.contains(&(at, input)) {
                    self.check_input(self.nodes[at], port, &links[start..end]);
                }
            }
            let (node, kind) = (self.nodes[at], self.kinds[at].unwrap_or_default());
            Vertex { id: node.id.clone(), kind, audience: node.audience, links }
        };
        links.into_iter().enumerate().map(vertex).collect()
    }

    fn kind(&self, node: usize) -> Option<&'a Kind> {
        Some(&self.registry.kinds()[self.kinds[node]?])
    }

    fn end(&mut self, member: &Member, side: Side, path: &dyn Fn() -> String) -> Option<End<'a>> {
        let Some(&node) = self.positions.get(member.node.as_str()) else {
            let ids = self.nodes.iter().map(|node| node.id.as_str());
            self.found.push(unknown_node(&member.node, ids, path()));
            return None;
        };
        let kind = self.kind(node)?;
        let (ports, noun) = match side {
            Side::Input => (&kind.inputs, "input"),
            Side::Output => (&kind.outputs, "output"),
        };
        let Some(at) = ports.iter().position(|port| port.name == member.name) else {
            let message = format!("`{}` has no {noun} `{}`", member.node, member.name);
            let names = ports.iter().map(|port| port.name.as_str());
            let refusal = Diagnostic::new(Code::UnknownName, path(), message);
            self.found.push(refusal.suggest(&member.name, names));
            return None;
        };
        Some(End { node, at, port: &ports[at] })
    }

    fn agrees(
        &mut self,
        from: &Member,
        port: &Port,
        wanted: &str,
        path: &dyn Fn() -> String,
    ) -> bool {
        let agrees = port.port_type == wanted;
        if !agrees {
            let message = format!("`{from}` gives `{}`, not `{wanted}`", port.port_type);
            let help = format!("name an output of the type `{wanted}`");
            self.found.push(Diagnostic::new(Code::Type, path(), message).help(help));
        }
        agrees
    }

    fn check_input(&mut self, node: &Node, port: &Port, links: &[Link]) {
        let refusal = |code, message: String| {
            Diagnostic::new(code, input_path(&node.id, &port.name), message)
        };
        let is_required = matches!(port.arity, Arity::One | Arity::AtLeastOne);
        let is_single = matches!(port.arity, Arity::One | Arity::Optional);
        let is_hidden = |link: &Link| self.nodes[link.source].audience > node.audience;
        let problem = if let Some(pair) = links.windows(2).find(|pair| pair[0] == pair[1]) {
            let source = &self.nodes[pair[0].source].id;
            refusal(Code::Duplicate, format!("the edge from `{source}` is there twice"))
                .help("remove one of them")
        } else if is_single && links.len() > 1 {
            refusal(Code::Arity, format!("this takes one edge, and has {}", links.len()))
                .help("remove the others")
        } else if is_required && links.is_empty() {
            refusal(Code::Arity, format!("nothing feeds the input `{}`", port.name))
                .help(format!("name an output of the type `{}`", port.port_type))
        } else if is_required && links.iter().all(is_hidden) {
            let audience = node.audience.name();
            refusal(Code::Audience, format!("the {audience} audience sees nothing that feeds this"))
                .help("hide this node too, or feed it from one that is as visible")
        } else {
            return;
        };
        self.found.push(problem);
    }
}

fn input_path(node: &str, port: &str) -> String {
    format!("nodes.{node}.inputs.{port}")
}

pub(super) fn unknown_node<'a>(
    id: &str,
    known: impl ExactSizeIterator<Item = &'a str>,
    path: String,
) -> Diagnostic {
    let refusal = Diagnostic::new(Code::UnknownName, path, format!("there is no node `{id}`"));
    if known.len() > MOST_IDS_TO_SEARCH {
        return refusal.help("check its spelling");
    }
    refusal.suggest(id, known)
}
