//! The closed set of kinds that a recipe may use.

use std::sync::Arc;

use crate::{Audience, Code, Constraint, Diagnostic, Diagnostics, Digest, Encoder};
use crate::{Limits, Type, Value};

const LONGEST_NAME: usize = 64;

/// The keys of a node in a file that are not parameters.
pub(crate) const NODE_KEYS: [&str; 3] = ["audience", "inputs", "kind"];

/// How many edges an input takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Any,
    /// One or more.
    AtLeastOne,
}

/// A kind of node: its parameters and its ports.
#[derive(Clone, Debug)]
pub struct Kind {
    pub(crate) name: String,
    // In a registry these are sorted by name, so that positions sort as names do.
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) inputs: Vec<Port>,
    pub(crate) outputs: Vec<Port>,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub value_type: Type,
    pub default: Option<Value>,
    pub audience: Audience,
}

#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub name: String,
    pub port_type: String,
    pub arity: Arity,
}

impl Kind {
    /// A kind with no parameters and no ports.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), parameters: Vec::new(), inputs: Vec::new(), outputs: Vec::new() }
    }

    /// Adds a public parameter that every node must give.
    pub fn parameter(self, name: &str, value_type: Type) -> Self {
        self.parameter_for(Audience::Public, name, value_type, None)
    }

    /// Adds a public parameter that has a default.
    pub fn optional(self, name: &str, value_type: Type, default: impl Into<Value>) -> Self {
        self.parameter_for(Audience::Public, name, value_type, Some(default.into()))
    }

    /// Adds a parameter that is undisclosed to the audiences before this one.
    pub fn parameter_for(
        mut self,
        audience: Audience,
        name: &str,
        value_type: Type,
        default: Option<Value>,
    ) -> Self {
        self.parameters.push(Parameter { name: name.into(), value_type, default, audience });
        self
    }

    /// Adds an input, which takes outputs of the same `port_type`.
    pub fn input(mut self, name: &str, port_type: &str, arity: Arity) -> Self {
        self.inputs.push(Port { name: name.into(), port_type: port_type.into(), arity });
        self
    }

    /// Adds an output.
    pub fn output(mut self, name: &str, port_type: &str) -> Self {
        let arity = Arity::Any;
        self.outputs.push(Port { name: name.into(), port_type: port_type.into(), arity });
        self
    }

    pub(crate) fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    fn settle(&mut self, found: &mut Vec<Diagnostic>) {
        let path = format!("kinds.{}", self.name);
        self.parameters.sort_by(|a, b| a.name.cmp(&b.name));
        check_names(self.parameter_names(), &path, found);
        for ports in [&mut self.inputs, &mut self.outputs] {
            ports.sort_by(|a, b| a.name.cmp(&b.name));
            check_names(ports.iter().map(|port| port.name.as_str()), &path, found);
        }
        for Parameter { name, value_type, default, .. } in &mut self.parameters {
            let path = || format!("{path}.{name}");
            if NODE_KEYS.contains(&name.as_str()) {
                let message = format!("every node already has the key `{name}`");
                found.push(Diagnostic::new(Code::Name, path(), message).help("rename it"));
            }
            let Some(default) = default else { continue };
            match value_type.canonical(default, &Limits::default(), path) {
                Ok(canonical) => *default = canonical,
                Err(diagnostic) => found.push(diagnostic),
            }
        }
    }

    fn encode(&self, encoder: &mut Encoder) {
        encoder.text(&self.name).count(self.parameters.len());
        for Parameter { name, value_type, default, audience } in &self.parameters {
            encoder.text(name).text(&value_type.to_string()).byte(*audience as u8);
            encoder.byte(default.is_some().into());
            default.iter().for_each(|default| default.encode(encoder));
        }
        for ports in [&self.inputs, &self.outputs] {
            encoder.count(ports.len());
            for port in ports {
                encoder.text(&port.name).text(&port.port_type).byte(port.arity as u8);
            }
        }
    }
}

/// Every kind of node that recipes of one schema may use. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Registry(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    name: String,
    version: u32,
    kinds: Vec<Kind>,
    constraints: Vec<Constraint>,
    digest: Digest,
}

impl Registry {
    /// Closes a set of kinds, with constraints that every recipe must meet.
    pub fn new(
        name: &str,
        version: u32,
        kinds: impl IntoIterator<Item = Kind>,
        constraints: impl IntoIterator<Item = Constraint>,
    ) -> Result<Self, Diagnostics> {
        let (mut kinds, mut constraints) = (Vec::from_iter(kinds), Vec::from_iter(constraints));
        kinds.sort_by(|a, b| a.name.cmp(&b.name));
        constraints.sort();
        let mut found = Vec::new();
        check_names(kinds.iter().map(|kind| kind.name.as_str()), "kinds", &mut found);
        kinds.iter_mut().for_each(|kind| kind.settle(&mut found));
        Diagnostics::refuse(found)?;

        let mut encoder = Encoder::new("myriad recipe registry 1");
        encoder.text(name).long(version.into()).count(kinds.len());
        kinds.iter().for_each(|kind| kind.encode(&mut encoder));
        constraints.iter().for_each(|constraint| constraint.encode(&mut encoder));
        let (name, digest) = (name.into(), encoder.finish());
        Ok(Self(Arc::new(Contents { name, version, kinds, constraints, digest })))
    }

    /// The schema's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The schema's version.
    pub fn version(&self) -> u32 {
        self.0.version
    }

    /// A hash of all that it declares, which notices a change that kept the version.
    pub fn digest(&self) -> Digest {
        self.0.digest
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.0.kinds
    }

    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.0.constraints
    }

    pub(crate) fn find(
        &self,
        kind: &str,
        path: impl FnOnce() -> String,
    ) -> Result<usize, Diagnostic> {
        self.kinds().binary_search_by(|own| own.name.as_str().cmp(kind)).map_err(|_| {
            Diagnostic::new(Code::UnknownName, path(), format!("there is no kind `{kind}`"))
                .suggest(kind, self.kinds().iter().map(|own| own.name.as_str()))
        })
    }
}

/// Refuses malformed names, and repeats, in a sorted list.
pub(crate) fn check_names<'a>(
    sorted: impl Iterator<Item = &'a str>,
    parent: &str,
    found: &mut Vec<Diagnostic>,
) {
    let mut previous = None;
    for name in sorted {
        let refusal = |code, problem: &str| {
            Diagnostic::new(code, format!("{parent}.{name}"), format!("{name:?} {problem}"))
        };
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_plain || name.len() > LONGEST_NAME {
            found.push(refusal(Code::Name, "cannot be a name").help(format!(
                "use up to {LONGEST_NAME} of A to Z, a to z, 0 to 9 and `_`, with a letter first"
            )));
        }
        if previous.replace(name) == Some(name) {
            found.push(refusal(Code::Duplicate, "is there twice").help("rename one of them"));
        }
    }
}
