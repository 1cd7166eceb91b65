//! The canonical form: the one text of a graph.

use std::fmt;

use crate::{Constraint, Export, Input, NodeView, Value, View};

/// The canonical form. Views with equal digests have equal texts.
impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let registry = &self.frame.registry;
        writeln!(f, "recipe = {}\nversion = {}", Value::from(registry.name()), registry.version())?;
        self.nodes().try_for_each(|node| write_node(f, node))?;
        for Export { name, port_type, from } in self.interface() {
            let port_type = Value::from(port_type.as_str());
            writeln!(f, "\n[interface.{name}]\nfrom = \"{from}\"\ntype = {port_type}")?;
        }
        self.frame.constraints.iter().try_for_each(|constraint| match constraint {
            Constraint::Count { kind, least, most } => {
                writeln!(f, "\n[[constraints]]\ncount = \"{kind}\"\nleast = {least}\nmost = {most}")
            }
            Constraint::Ordered { lesser, greater } => {
                writeln!(f, "\n[[constraints]]\nlesser = \"{lesser}\"\ngreater = \"{greater}\"")
            }
        })
    }
}

fn write_node(f: &mut fmt::Formatter<'_>, node: NodeView) -> fmt::Result {
    writeln!(f, "\n[nodes.{}]\nkind = \"{}\"", node.id(), node.kind())?;
    writeln!(f, "audience = \"{}\"", node.audience().name())?;
    node.parameters().try_for_each(|(name, value)| writeln!(f, "{name} = {value}"))?;
    let inputs: Vec<Input> = node.inputs().collect();
    inputs.chunk_by(|a, b| a.port == b.port).try_for_each(|edges| {
        let source = |edge: &Input| format!("\"{}.{}\"", edge.source.id(), edge.output);
        let sources: Vec<String> = edges.iter().map(source).collect();
        writeln!(f, "inputs.{} = [{}]", edges[0].port, sources.join(", "))
    })
}
