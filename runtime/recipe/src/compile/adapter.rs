//! What a domain supplies to have its recipes compiled.

use super::Plan;
use super::plan::Slots;
use crate::{Audience, Code, Diagnostic, Diagnostics, Encoder, NodeView, Value};

/// Compiles the nodes of one registry, and links the results.
pub trait Adapter: Sync {
    /// What one node compiles to.
    type Fragment: Fragment;
    /// What a whole plan links to.
    type Output;

    /// Its name and version. The version must change whenever any fragment would.
    fn identity(&self) -> (&str, u32);

    /// Compiles one node, perhaps beside others on other threads. The result must depend on the
    /// unit alone, for that is what its cache key holds.
    fn compile(&self, unit: Unit<'_, Self::Fragment>) -> Result<Self::Fragment, Diagnostic>;

    /// Puts the fragments together. The plan is published only if this succeeds.
    fn link(&self, plan: &Plan<Self::Fragment>) -> Result<Self::Output, Diagnostics>;
}

/// What one node compiles to.
pub trait Fragment: Send + Sync {
    /// Writes all that it holds. Dependents are rebuilt only if these bytes change.
    fn encode(&self, encoder: &mut Encoder);
}

impl Fragment for String {
    fn encode(&self, encoder: &mut Encoder) {
        encoder.text(self);
    }
}

impl Fragment for Vec<u8> {
    fn encode(&self, encoder: &mut Encoder) {
        encoder.bytes(self);
    }
}

/// One node to compile. It shows exactly what the cache key covers: of the nodes that feed it,
/// only their ids and their fragments.
pub struct Unit<'a, F> {
    pub(super) node: NodeView<'a>,
    pub(super) slots: &'a Slots<F>,
    /// The numeric profile to compile for.
    pub profile: &'a str,
    /// The audience to compile for.
    pub audience: Audience,
}

impl<'a, F> Unit<'a, F> {
    /// The node's name.
    pub fn id(&self) -> &'a str {
        self.node.id()
    }

    /// The name of its kind.
    pub fn kind(&self) -> &'a str {
        self.node.kind()
    }

    /// A parameter, unless it is undisclosed or unknown.
    pub fn parameter(&self, name: &str) -> Option<&'a Value> {
        self.node.parameter(name)
    }

    /// The parameters that are disclosed, by name.
    pub fn parameters(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.node.parameters()
    }

    /// What feeds an input, in order: each source's id, its output, and its fragment.
    pub fn inputs(&self, port: &str) -> impl Iterator<Item = (&'a str, &'a str, &'a F)> {
        let slots = self.slots;
        self.node.inputs().filter(move |input| input.port == port).map(move |input| {
            let built = slots[input.source.at].as_ref().expect("sources are built first");
            (input.source.id(), input.output, &built.fragment)
        })
    }

    /// Says what is wrong with one of the node's keys.
    pub fn refusal(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::Adapter, format!("nodes.{}.{key}", self.id()), message)
    }
}
