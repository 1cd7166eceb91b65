//! The components and tags that systems insert and remove.
//!
//! An entity keeps its row when that happens. Its kind's table has columns for all that it can
//! gain, and a flag for each, so an insert moves nothing and k tags make no 2^k tables.

use std::collections::BTreeSet;

use myriad_kernel::{Program, Source};

use super::builtins::{Builtin, Builtins};
use super::manifest::{Manifest, Name};

/// The structs and tags that the code names in an `insert_` or a `remove_`, those that kinds list as
/// `optional`, and those that Rust inserts or removes.
pub(crate) fn edited_labels(manifest: &Manifest, source: &Source) -> BTreeSet<String> {
    let named = source.mentions().filter(|name| !source.declares(name));
    let named =
        named.filter_map(|name| name.strip_prefix("insert_").or(name.strip_prefix("remove_")));
    let is_component = |name: &str| {
        source.declares_struct(name)
            && !manifest.resources.keys().any(|resource| resource.get_ref() == name)
    };
    named
        .filter(|name| is_component(name) || manifest.all_tags().any(|tag| tag.get_ref() == name))
        .map(Into::into)
        .chain(manifest.kinds.values().flat_map(|kind| &kind.optional).map(Name::to_string))
        .chain(
            manifest
                .hosting
                .iter()
                .flat_map(|hosting| hosting.optional.values().flatten().cloned()),
        )
        .collect()
}

/// For each kind, the labels that its entities can gain or lose. Gaining one can bring a kind
/// under another system, so this goes on until nothing changes.
pub(crate) fn by_kind(
    manifest: &Manifest,
    program: &Program,
    builtins: &Builtins,
) -> Vec<BTreeSet<String>> {
    let edits = |function: &Name| -> BTreeSet<String> {
        let calls = program
            .function(function.get_ref())
            .map(|function| program.builtins_called(&function))
            .unwrap_or_default();
        let edited = calls.into_iter().filter_map(|name| match &builtins[name] {
            Builtin::Insert(label) | Builtin::Remove(label) => Some(label.clone()),
            _ => None,
        });
        edited.collect()
    };
    let editors =
        manifest.systems.iter().filter(|system| system.host.is_none()).filter_map(|system| {
            let name = system.function.as_ref().unwrap_or(&system.name);
            let taken = program
                .function(name.get_ref())?
                .parameters
                .into_iter()
                .map(|parameter| parameter.type_name)
                .filter(|label| !system.optional.iter().any(|name| name.get_ref() == label));
            let filters = system.with.iter().chain(&system.added).chain(&system.changed);
            let needed = taken.chain(filters.map(Name::to_string));
            let needed: Vec<String> = needed
                .filter(|label| {
                    !manifest.resources.keys().any(|resource| resource.get_ref() == label)
                })
                .collect();
            let runs_on_rows = !(needed.is_empty() && system.without.is_empty());
            Some((needed, &system.without, edits(name)))
                .filter(|(.., edits)| runs_on_rows && !edits.is_empty())
        });
    let editors: Vec<_> = editors.collect();
    let of_kind = |(name, kind): (&Name, &super::manifest::Kind)| {
        let declared: BTreeSet<&String> =
            kind.components.iter().chain(&kind.tags).chain([name]).map(Name::get_ref).collect();
        let mut optional = kind.init.as_ref().map(edits).unwrap_or_default();
        optional.extend(kind.optional.iter().map(Name::to_string));
        let by_rust =
            manifest.hosting.as_ref().and_then(|hosting| hosting.optional.get(name.get_ref()));
        optional.extend(by_rust.into_iter().flatten().cloned());
        loop {
            let known = optional.len();
            for (needed, without, edits) in &editors {
                let can_have =
                    |label: &String| declared.contains(label) || optional.contains(label);
                let can_lack = |label: &Name| {
                    !declared.contains(label.get_ref()) || optional.contains(label.get_ref())
                };
                if needed.iter().all(can_have) && without.iter().all(can_lack) {
                    optional.extend(edits.iter().cloned());
                }
            }
            if optional.len() == known {
                return optional;
            }
        }
    };
    manifest.kinds.iter().map(of_kind).collect()
}
