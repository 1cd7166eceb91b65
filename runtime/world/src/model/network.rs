//! A network: its links are entities with two `Entity` fields.

use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Result, Scalar};

use super::manifest::{Manifest, Name};
use super::schema::{Role, Schema};

pub(crate) struct Network {
    pub name: String,
    /// The paths of the two ends, such as `Tie.from`.
    pub ends: [String; 2],
    pub is_directed: bool,
    /// The tables of the links.
    pub links: Vec<TableId>,
    /// The links in the order of the slot that they leave.
    pub sorted: TableId,
    /// Where each slot's links begin among those.
    pub starts: TableId,
}

pub(crate) fn add_all(manifest: &Manifest, schema: &mut Schema) -> Result<()> {
    for (name, network) in &manifest.networks {
        let component = |path: &Name| match schema.member(manifest, path)? {
            (layout, fields) if fields.len() == 1 && fields[0].scalar == Scalar::Entity => {
                Ok((layout.name.clone(), format!("{}.{}", layout.name, fields[0].path)))
            }
            _ => Err(manifest
                .error(
                    path,
                    Code::Type,
                    format!("`{path}` is the end of a link, so it must be an `Entity`"),
                )
                .help("name one field")),
        };
        let (from, to) = (component(&network.from)?, component(&network.to)?);
        let links: Vec<TableId> = schema
            .holders(&from.0)
            .filter(|table| schema.table(*table).labels.contains(&to.0))
            .collect();
        if links.is_empty() {
            let error = manifest.error(
                name,
                Code::Manifest,
                format!("no kind has both ends of a link of `{name}`"),
            );
            return Err(error.help(format!("declare a kind with the component `{}`", from.0)));
        }
        let [sorted, starts] = ["by end", "by slot"]
            .map(|order| schema.add_table(format!("{name} {order}"), Role::Derived));
        schema.networks.push(Network {
            name: name.to_string(),
            ends: [from.1, to.1],
            is_directed: network.directed,
            links,
            sorted,
            starts,
        });
    }
    Ok(())
}
