//! Checks the constraints of a recipe and of its registry.

use std::cmp::Ordering;

use super::wiring::unknown_node;
use crate::{Code, Constraint, Diagnostic, Diagnostics, Member, NodeView, Value, View};

/// `written` holds the recipe's own, in the order that their paths count by.
pub(super) fn all(view: &View, written: &[Constraint]) -> Result<(), Diagnostics> {
    let registry = &view.frame.registry;
    let mut counts = vec![0; registry.kinds().len()];
    view.nodes().for_each(|node| counts[node.vertex().kind] += 1);
    let check = |constraint: &Constraint, path: String| match constraint {
        Constraint::Ordered { lesser, greater } => ordered(view, lesser, greater, &path),
        Constraint::Count { kind, least, most } => {
            let count: u32 = counts[registry.find(kind, || path.clone())?];
            let (bound, help) = match count {
                _ if count < *least => (format!("at least {least}"), "add what is missing"),
                _ if count > *most => (format!("at most {most}"), "remove the others"),
                _ => return Ok(()),
            };
            let message = format!("the count of `{kind}` nodes is {count}, and must be {bound}");
            Err(Diagnostic::new(Code::Constraint, path, message).help(help))
        }
    };
    let own = written.iter().enumerate().map(|(at, own)| check(own, format!("constraints.{at}")));
    let imposed = registry.constraints().iter().map(|imposed| check(imposed, "nodes".into()));
    Diagnostics::refuse(own.chain(imposed).filter_map(Result::err).collect())
}

/// Checks those that a new value of one parameter can have broken.
pub(crate) fn after_edit(view: &View, edited: &Member) -> Result<(), Diagnostics> {
    let all = view.frame.constraints.iter().chain(view.frame.registry.constraints());
    let broken = all.filter_map(|constraint| match constraint {
        Constraint::Ordered { lesser, greater } if lesser == edited || greater == edited => {
            ordered(view, lesser, greater, &format!("nodes.{edited}")).err()
        }
        _ => None,
    });
    Diagnostics::refuse(broken.collect())
}

pub(super) fn node_of<'a>(
    view: &'a View,
    member: &Member,
    path: &str,
) -> Result<NodeView<'a>, Diagnostic> {
    let ids = view.frame.topology.vertices.iter().map(|vertex| vertex.id.as_str());
    view.node(&member.node).ok_or_else(|| unknown_node(&member.node, ids, path.into()))
}

fn ordered(view: &View, lesser: &Member, greater: &Member, path: &str) -> Result<(), Diagnostic> {
    let value = |member: &Member| {
        let node = node_of(view, member, path)?;
        node.parameter(&member.name).ok_or_else(|| {
            let message = format!("`{}` has no parameter `{}`", member.node, member.name);
            Diagnostic::new(Code::UnknownName, path, message)
                .suggest(&member.name, node.schema().parameter_names())
        })
    };
    let (low, high) = (value(lesser)?, value(greater)?);
    let order = match (low, high) {
        (Value::Integer(low), Value::Integer(high)) => Some(low.cmp(high)),
        _ => low.as_number().zip(high.as_number()).map(|(low, high)| low.total_cmp(&high)),
    };
    match order {
        Some(Ordering::Less | Ordering::Equal) => Ok(()),
        Some(Ordering::Greater) => {
            let message = format!("`{lesser}` is {low}, which is more than `{greater}`, {high}");
            Err(Diagnostic::new(Code::Constraint, path, message).help("change one of them"))
        }
        None => {
            let message = format!("`{lesser}` and `{greater}` cannot be compared");
            Err(Diagnostic::new(Code::Type, path, message).help("name two numbers"))
        }
    }
}
