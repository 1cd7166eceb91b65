//! A checked graph as one audience sees it, with its digests. Nothing hidden from that audience is
//! in it, so nothing made from it can depend on what is hidden.

use std::sync::Arc;

use crate::blocks::{Blocks, Item};
use crate::topology::{Frontier, Link, Topology, Vertex};
use crate::{Audience, Constraint, Digest, Encoder, Export, Kind, Registry, Value};

/// A value for each parameter of a node's kind, unless it is undisclosed.
pub(crate) type Values = Arc<[Option<Value>]>;

/// A checked graph as one audience sees it. Cloning it is cheap.
#[derive(Clone)]
pub struct View {
    pub(crate) frame: Arc<Frame>,
    pub(crate) entries: Blocks<Entry>,
    digest: Digest,
}

/// All that an edit of a parameter leaves as it is.
pub(crate) struct Frame {
    pub registry: Registry,
    pub audience: Audience,
    pub topology: Topology,
    pub interface: Vec<Export>,
    pub constraints: Vec<Constraint>,
    /// Of the interface and the constraints.
    contract: Digest,
    /// Of the nodes without their values, the edges, and the contract.
    pub shape: Digest,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub values: Values,
    pub own: Digest,
    subgraph: Digest,
}

impl Item for Entry {
    fn digest(&self) -> Digest {
        self.subgraph
    }
}

impl Frame {
    /// The interface and the constraints must be sorted.
    pub fn new(
        registry: Registry,
        audience: Audience,
        topology: Topology,
        interface: Vec<Export>,
        constraints: Vec<Constraint>,
    ) -> Self {
        let mut contract = Encoder::new("myriad recipe contract 1");
        contract.count(interface.len());
        for Export { name, port_type, from } in &interface {
            contract.text(name).text(port_type).text(&from.node).text(&from.name);
        }
        contract.count(constraints.len());
        constraints.iter().for_each(|constraint| constraint.encode(&mut contract));
        let contract = contract.finish();

        let mut shape = Encoder::new("myriad recipe shape 1");
        for Vertex { id, kind, audience, links } in &topology.vertices {
            shape.text(id).count(*kind).byte(*audience as u8).count(links.len());
            for link in links {
                shape.count(link.input).count(link.source).count(link.output);
            }
        }
        let shape = shape.digest(contract).finish();
        Self { registry, audience, topology, interface, constraints, contract, shape }
    }
}

impl View {
    pub(crate) fn new(frame: Frame, values: impl IntoIterator<Item = Values>) -> Self {
        let unhashed = Digest::default();
        let entry = |values| Entry { values, own: unhashed, subgraph: unhashed };
        let (frame, entries) = (Arc::new(frame), values.into_iter().map(entry).collect());
        let mut view = Self { frame: Arc::clone(&frame), entries, digest: unhashed };
        for &at in &frame.topology.order {
            view.hash_node(at);
            view.hash_subgraph(at);
        }
        view.hash_root();
        view
    }

    /// What is left of this view for an audience that sees less.
    pub(crate) fn narrowed(&self, audience: Audience) -> Self {
        let Frame { registry, topology, interface, .. } = &*self.frame;
        let kept: Vec<NodeView> = self.nodes().filter(|node| node.audience() <= audience).collect();
        let mut positions = vec![None; self.len()];
        kept.iter().enumerate().for_each(|(new, node)| positions[node.at] = Some(new));
        let vertex = |node: &NodeView| {
            let Vertex { id, kind, audience, links } = node.vertex();
            let moved = |link: &Link| Some(Link { source: positions[link.source]?, ..*link });
            let links = links.iter().filter_map(moved).collect();
            Vertex { id: id.clone(), kind: *kind, audience: *audience, links }
        };
        let values = |node: &NodeView| -> Values {
            (node.schema().parameters.iter().zip(&*node.entry().values))
                .map(|(parameter, value)| value.as_ref().filter(|_| parameter.audience <= audience))
                .map(Option::<&Value>::cloned)
                .collect()
        };
        let is_kept = |export: &&Export| {
            topology.position(&export.from.node).is_some_and(|at| positions[at].is_some())
        };
        let interface = interface.iter().filter(is_kept).cloned().collect();
        let topology = Topology::new(kept.iter().map(vertex).collect())
            .expect("a part of a graph with no cycle has none");
        // Constraints speak of the whole graph, so they could tell of what is hidden.
        let frame = Frame::new(registry.clone(), audience, topology, interface, Vec::new());
        Self::new(frame, kept.iter().map(values))
    }

    /// Changes a parameter, if this audience sees it, and hashes only what depends on it.
    pub(crate) fn set(&mut self, id: &str, parameter: usize, value: &Value) {
        let frame = Arc::clone(&self.frame);
        let Some(at) = frame.topology.position(id) else { return };
        if self.entries[at].values[parameter].as_ref().is_none_or(|old| old == value) {
            return;
        }
        Arc::make_mut(&mut self.entries[at].values)[parameter] = Some(value.clone());
        self.hash_node(at);
        let mut frontier = Frontier::new(&frame.topology, [at]);
        while let Some(ready) = frontier.next_ready_set() {
            for at in ready {
                self.hash_subgraph(at);
                frontier.add_dependents_of(at);
            }
        }
        self.hash_root();
    }

    fn hash_node(&mut self, at: usize) {
        let node = self.at(at);
        let mut encoder = Encoder::new("myriad recipe node 1");
        encoder.text(node.id()).text(node.kind()).byte(node.audience() as u8);
        encoder.count(node.parameters().count());
        node.parameters().for_each(|(name, value)| value.encode(encoder.text(name)));
        encoder.count(node.vertex().links.len());
        for input in node.inputs() {
            encoder.text(input.port).text(input.source.id()).text(input.output);
        }
        self.entries[at].own = encoder.finish();
    }

    fn hash_subgraph(&mut self, at: usize) {
        let mut encoder = Encoder::new("myriad recipe subgraph 1");
        encoder.digest(self.entries[at].own);
        for link in &self.frame.topology.vertices[at].links {
            encoder.digest(self.entries[link.source].subgraph);
        }
        self.entries[at].subgraph = encoder.finish();
    }

    fn hash_root(&mut self) {
        let Frame { registry, audience, contract, .. } = &*self.frame;
        let mut encoder = Encoder::new("myriad recipe root 1");
        encoder.text(registry.name()).long(registry.version().into()).byte(*audience as u8);
        self.entries.encode(encoder.digest(*contract).count(self.len()));
        self.digest = encoder.finish();
    }

    pub(crate) fn at(&self, at: usize) -> NodeView<'_> {
        NodeView { view: self, at }
    }

    /// The root digest.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Whose view it is.
    pub fn audience(&self) -> Audience {
        self.frame.audience
    }

    /// How many nodes it has.
    pub fn len(&self) -> usize {
        self.frame.topology.vertices.len()
    }

    /// Whether it has no nodes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its nodes, by id.
    pub fn nodes(&self) -> impl Iterator<Item = NodeView<'_>> {
        (0..self.len()).map(|at| self.at(at))
    }

    /// The node with this id.
    pub fn node(&self, id: &str) -> Option<NodeView<'_>> {
        self.frame.topology.position(id).map(|at| self.at(at))
    }

    /// Its exports, by name.
    pub fn interface(&self) -> &[Export] {
        &self.frame.interface
    }
}

/// One node of a [`View`].
#[derive(Clone, Copy)]
pub struct NodeView<'a> {
    view: &'a View,
    pub(crate) at: usize,
}

/// An edge into a node.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// The input at which it ends.
    pub port: &'a str,
    /// The node that it comes from.
    pub source: NodeView<'a>,
    /// The output of that node.
    pub output: &'a str,
}

impl<'a> NodeView<'a> {
    pub(crate) fn vertex(self) -> &'a Vertex {
        &self.view.frame.topology.vertices[self.at]
    }

    pub(crate) fn schema(self) -> &'a Kind {
        &self.view.frame.registry.kinds()[self.vertex().kind]
    }

    fn entry(self) -> &'a Entry {
        &self.view.entries[self.at]
    }

    /// Its name.
    pub fn id(self) -> &'a str {
        &self.vertex().id
    }

    /// The name of its kind.
    pub fn kind(self) -> &'a str {
        &self.schema().name
    }

    /// Who may know that it exists.
    pub fn audience(self) -> Audience {
        self.vertex().audience
    }

    /// The parameters that are disclosed, by name, with defaults filled in.
    pub fn parameters(self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let all = self.schema().parameter_names().zip(&*self.entry().values);
        all.filter_map(|(name, value)| Some((name, value.as_ref()?)))
    }

    /// A parameter, unless it is undisclosed or unknown.
    pub fn parameter(self, name: &str) -> Option<&'a Value> {
        self.parameters().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// The edges into it: by port, then source, then output.
    pub fn inputs(self) -> impl Iterator<Item = Input<'a>> {
        self.vertex().links.iter().map(move |link| {
            let (port, source) =
                (&self.schema().inputs[link.input].name, self.view.at(link.source));
            Input { port, source, output: &source.schema().outputs[link.output].name }
        })
    }

    /// How many edges leave it.
    pub fn fan_out(self) -> usize {
        self.view.frame.topology.dependents[self.at].len()
    }

    /// The digest of its id, kind, audience and parameters, and the edges into it.
    pub fn digest(self) -> Digest {
        self.entry().own
    }

    /// The digest of it together with all that it depends on.
    pub fn subgraph_digest(self) -> Digest {
        self.entry().subgraph
    }
}
