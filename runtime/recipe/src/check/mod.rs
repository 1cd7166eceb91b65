//! Checks a recipe against its registry, in stages. A stage reports all that it finds, and the
//! next runs only if that is nothing, so that one mistake is not reported as many.

mod constraints;
mod wiring;

use crate::limits::within;
use crate::registry::{NODE_KEYS, check_names};
use crate::topology::Topology;
use crate::view::{Frame, Values};
use crate::{Audience, Code, Diagnostic, Diagnostics, Kind, Limits, Member, Node, Recipe};
use crate::{Registry, Value, View};
pub(crate) use constraints::after_edit as constraints_after_edit;
use wiring::Wiring;

/// The most nodes of a cycle that a message names.
const MOST_NAMED: usize = 8;

pub(crate) fn recipe(
    recipe: &Recipe,
    registry: &Registry,
    limits: &Limits,
) -> Result<View, Diagnostics> {
    schema(recipe, registry)?;
    sizes(recipe, limits)?;

    let mut nodes: Vec<&Node> = recipe.nodes.iter().collect();
    nodes.sort_unstable_by(|a, b| a.id.cmp(&b.id));
    let mut interface = recipe.interface.clone();
    interface.sort();
    let mut found = Vec::new();
    check_names(nodes.iter().map(|node| node.id.as_str()), "nodes", &mut found);
    check_names(interface.iter().map(|export| export.name.as_str()), "interface", &mut found);
    Diagnostics::refuse(found)?;

    let (mut found, mut kinds, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for node in &nodes {
        let kind = registry.find(&node.kind, || format!("nodes.{}.kind", node.id));
        let kind = kind.map_err(|unknown| found.push(unknown)).ok();
        values.extend(kind.map(|at| parameters(node, &registry.kinds()[at], limits, &mut found)));
        kinds.push(kind);
    }
    let mut wiring = Wiring::new(registry, &nodes, &kinds, &mut found);
    interface.iter().for_each(|export| wiring.export(export));
    let topology = Topology::new(wiring.connect(&recipe.edges));
    match &topology {
        Ok(topology) => extents(topology, limits, &mut found),
        Err(cycles) => found.extend(cycles.iter().map(|ids| cycle(ids))),
    }
    Diagnostics::refuse(found)?;

    let topology = topology.expect("cycles have been refused");
    let mut sorted = recipe.constraints.clone();
    sorted.sort();
    sorted.dedup();
    let frame = Frame::new(registry.clone(), Audience::Private, topology, interface, sorted);
    let view = View::new(frame, values);
    constraints::all(&view, &recipe.constraints)?;
    Ok(view)
}

/// The position of a parameter in its kind, and the canonical form of a new value for it.
pub(crate) fn edit(
    view: &View,
    member: &Member,
    value: &Value,
    limits: &Limits,
) -> Result<(usize, Value), Diagnostic> {
    let path = || format!("nodes.{member}");
    let kind = constraints::node_of(view, member, &path())?.schema();
    let at = (kind.parameter_names().position(|name| name == member.name))
        .ok_or_else(|| unknown_key(kind, &member.name, path()))?;
    Ok((at, kind.parameters[at].value_type.canonical(value, limits, path)?))
}

fn schema(recipe: &Recipe, registry: &Registry) -> Result<(), Diagnostic> {
    let (name, version) = (registry.name(), registry.version());
    if recipe.schema != name {
        let message = format!("this is a recipe for `{}`, not for `{name}`", recipe.schema);
        let refusal = Diagnostic::new(Code::Schema, "recipe", message);
        return Err(refusal.help(format!("write `recipe = \"{name}\"`")));
    }
    if recipe.version != version {
        let message = format!("this is version {} of `{name}`, not {version}", recipe.version);
        return Err(Diagnostic::new(Code::Schema, "version", message)
            .help("bring the recipe to that version, or use the release that it was written for"));
    }
    Ok(())
}

fn sizes(recipe: &Recipe, limits: &Limits) -> Result<(), Diagnostics> {
    let sizes = [
        (recipe.nodes.len(), limits.nodes, "nodes", "nodes"),
        (recipe.edges.len(), limits.edges, "edges", "nodes"),
        (recipe.interface.len(), limits.exports, "exports", "interface"),
        (recipe.constraints.len(), limits.constraints, "constraints", "constraints"),
    ];
    let checked =
        sizes.map(|(count, limit, things, path)| within(count, limit, things, || path.into()));
    Diagnostics::refuse(checked.into_iter().filter_map(Result::err).collect())
}

fn parameters(node: &Node, kind: &Kind, limits: &Limits, found: &mut Vec<Diagnostic>) -> Values {
    let path = |key: &str| format!("nodes.{}.{key}", node.id);
    for key in node.parameters.keys() {
        if !kind.parameter_names().any(|name| name == key) {
            found.push(unknown_key(kind, key, path(key)));
        }
    }
    let values = kind.parameters.iter().map(|parameter| {
        let (name, value_type) = (&parameter.name, &parameter.value_type);
        let value = match node.parameters.get(name).or(parameter.default.as_ref()) {
            Some(value) => value_type.canonical(value, limits, || path(name)),
            None => Err(Diagnostic::new(Code::Missing, path(name), format!("`{name}` is missing"))
                .help(format!("give {value_type}"))),
        };
        value.map_err(|refusal| found.push(refusal)).ok()
    });
    values.collect()
}

fn unknown_key(kind: &Kind, key: &str, path: String) -> Diagnostic {
    let message = format!("the kind `{}` has no parameter `{key}`", kind.name);
    let refusal = Diagnostic::new(Code::UnknownKey, path, message);
    if kind.inputs.iter().any(|input| input.name == key) {
        return refusal.help(format!("it is an input: write `inputs.{key}`"));
    }
    refusal.suggest(key, kind.parameter_names().chain(NODE_KEYS))
}

fn extents(topology: &Topology, limits: &Limits, found: &mut Vec<Diagnostic>) {
    let path = |at: usize| format!("nodes.{}", topology.vertices[at].id);
    for (at, vertex) in topology.vertices.iter().enumerate() {
        let (fan_in, fan_out) = (vertex.links.len(), topology.dependents[at].len());
        found.extend(within(fan_in, limits.fan_in, "edges into this node", || path(at)).err());
        found.extend(within(fan_out, limits.fan_out, "edges out of this node", || path(at)).err());
    }
    if let Some(&deepest) = topology.order.last() {
        let length = topology.depths[deepest] + 1;
        let things = "nodes in the chain that ends here";
        found.extend(within(length, limits.depth, things, || path(deepest)).err());
    }
}

fn cycle(ids: &[String]) -> Diagnostic {
    let mut steps = ids[..ids.len().min(MOST_NAMED)].to_vec();
    if ids.len() > MOST_NAMED {
        steps.push(format!("{} more", ids.len() - MOST_NAMED));
    }
    let message = format!("this depends on itself: {} -> {}", steps.join(" -> "), ids[0]);
    Diagnostic::new(Code::Cycle, format!("nodes.{}.inputs", ids[0]), message)
        .help("remove one of these edges")
}
