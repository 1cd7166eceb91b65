//! Checks the names in a manifest, before any WGSL is written from them.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::{Code, Result};

use super::manifest::{Manifest, Name};

/// Refuses names that cannot be part of a function's name, and names that mean two things.
pub(crate) fn check(manifest: &Manifest) -> Result<()> {
    let on_kinds = manifest.kinds.values().flat_map(|kind| &kind.components);
    let on_grids = || manifest.grids.values().flat_map(|grid| &grid.components);
    let uses: [(Vec<&Name>, &str); 8] = [
        (manifest.content.keys().collect(), "content"),
        (manifest.resources.keys().collect(), "a resource"),
        (on_grids().chain(on_kinds).collect(), "a component"),
        (manifest.grids.keys().collect(), "a grid"),
        (manifest.spaces.keys().collect(), "a space"),
        (manifest.networks.keys().collect(), "a network"),
        (manifest.kinds.keys().collect(), "a kind"),
        (manifest.all_tags().collect(), "a tag"),
    ];
    let mut meanings: BTreeMap<&str, &str> = BTreeMap::new();
    for (name, meaning) in
        uses.iter().flat_map(|(names, meaning)| names.iter().map(move |name| (*name, *meaning)))
    {
        // A `World` names the kind of a bundle after its components, in brackets.
        if !(manifest.hosting.is_some() && name.get_ref().starts_with('(')) {
            check_identifier(manifest, name)?;
        }
        if let Some(other) =
            meanings.insert(name.get_ref(), meaning).filter(|other| *other != meaning)
        {
            let message = format!("`{name}` is both {other} and {meaning}");
            return Err(manifest
                .error(name, Code::DuplicateName, message)
                .help("rename one of them"));
        }
    }
    manifest
        .claims
        .keys()
        .chain(manifest.pairs.keys())
        .chain(manifest.clocks.keys())
        .chain(manifest.inputs.keys())
        .try_for_each(|name| check_identifier(manifest, name))?;
    for on in manifest.claims.values().map(|claim| &claim.on) {
        let goals = meanings
            .iter()
            .filter(|(_, meaning)| matches!(**meaning, "a grid" | "a kind" | "a tag"));
        let goals: Vec<&str> = goals.map(|(name, _)| *name).collect();
        if !goals.contains(&on.get_ref().as_str()) {
            let error = manifest.error(
                on,
                Code::UnknownName,
                format!("there is no grid, kind or tag `{on}`"),
            );
            return Err(error.suggest(on.get_ref(), goals));
        }
    }
    let settings = manifest.params.keys().chain(manifest.inputs.keys());
    refuse_repeats(manifest, settings, "`--set` must tell an input from a parameter: rename one")?;
    refuse_repeats(manifest, &manifest.events, "list each event once")?;
    refuse_repeats(
        manifest,
        on_grids(),
        "a component belongs to one grid, once, so that `C_at` has one meaning",
    )?;
    manifest.kinds.values().try_for_each(|kind| {
        refuse_repeats(manifest, &kind.components, "an entity has each component once")
    })
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|c| c == '_' || c.is_alphanumeric())
}

fn check_identifier(manifest: &Manifest, name: &Name) -> Result<()> {
    if is_identifier(name.get_ref()) {
        return Ok(());
    }
    let error = manifest.error(name, Code::Manifest, format!("`{name}` cannot be a name in WGSL"));
    Err(error.help("start with a letter, and use only letters, digits and `_`"))
}

fn refuse_repeats<'a>(
    manifest: &Manifest,
    names: impl IntoIterator<Item = &'a Name>,
    help: &str,
) -> Result<()> {
    let mut seen = BTreeSet::new();
    match names.into_iter().find(|name| !seen.insert(name.get_ref())) {
        Some(name) => Err(manifest
            .error(name, Code::DuplicateName, format!("`{name}` is listed twice"))
            .help(help)),
        None => Ok(()),
    }
}
