//! A recipe as it was written: plain data, in any order, which nothing has checked.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Encoder, Value};

/// Who may see something. Each audience also sees all that those before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Audience {
    /// Anyone.
    #[default]
    Public,
    /// Those who are trusted with more detail.
    Refinement,
    /// The owner.
    Private,
}

impl Audience {
    /// Every audience, from the one that sees least.
    pub const ALL: [Self; 3] = [Self::Public, Self::Refinement, Self::Private];

    /// Its name in a file.
    pub fn name(self) -> &'static str {
        ["public", "refinement", "private"][self as usize]
    }
}

/// A graph, before it is [checked](crate::Graph::check).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The name of the registry that it is written for.
    pub schema: String,
    /// The version of that registry.
    pub version: u32,
    /// Its nodes.
    pub nodes: Vec<Node>,
    /// Its edges.
    pub edges: Vec<Edge>,
    /// The outputs that it offers to whoever uses it.
    pub interface: Vec<Export>,
    /// What must hold of it, beyond the registry's rules.
    pub constraints: Vec<Constraint>,
}

/// One step of a recipe.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its name.
    pub id: String,
    /// The name of its kind in the registry.
    pub kind: String,
    /// Who may know that it exists.
    pub audience: Audience,
    /// Its parameters. Those left out take their defaults.
    pub parameters: BTreeMap<String, Value>,
}

impl Node {
    /// A public node with no parameters given.
    pub fn new(id: impl Into<String>, kind: impl Into<String>) -> Self {
        let (audience, parameters) = Default::default();
        Self { id: id.into(), kind: kind.into(), audience, parameters }
    }

    /// Gives a parameter its value.
    pub fn with(mut self, parameter: &str, value: impl Into<Value>) -> Self {
        self.parameters.insert(parameter.into(), value.into());
        self
    }
}

/// A port or a parameter of a node, written `node.name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    /// The node's id.
    pub node: String,
    /// The port's or the parameter's name.
    pub name: String,
}

impl Member {
    /// Names one.
    pub fn new(node: impl Into<String>, name: impl Into<String>) -> Self {
        Self { node: node.into(), name: name.into() }
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.node, self.name)
    }
}

/// Feeds an output to an input of the same type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The output.
    pub from: Member,
    /// The input.
    pub to: Member,
}

/// An output under a name and a type that stay, however the nodes behind it change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Export {
    /// The name that users of the recipe know.
    pub name: String,
    /// The type that they are promised.
    pub port_type: String,
    /// The output.
    pub from: Member,
}

/// Something that must hold of a whole recipe.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constraint {
    /// The number of nodes of a kind is in a range.
    Count {
        /// The kind.
        kind: String,
        /// The fewest.
        least: u32,
        /// The most.
        most: u32,
    },
    /// One numeric parameter is no greater than another.
    Ordered {
        /// The one.
        lesser: Member,
        /// The other.
        greater: Member,
    },
}

impl Constraint {
    pub(crate) fn encode(&self, encoder: &mut Encoder) {
        match self {
            Self::Count { kind, least, most } => {
                encoder.byte(0).text(kind).long((*least).into()).long((*most).into())
            }
            Self::Ordered { lesser, greater } => {
                encoder.byte(1).text(&lesser.node).text(&lesser.name);
                encoder.text(&greater.node).text(&greater.name)
            }
        };
    }
}
