//! The functions that a model's declarations make available to its WGSL.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;

use myriad_kernel::{Code, Error, Result, Source, library_exports};

use super::manifest::{Manifest, position};

/// What a built-in function does. Numbers are positions in the manifest's sections.
#[derive(Clone, Debug)]
pub(crate) enum Builtin {
    /// A function of the kernel library, by its name there.
    Library(&'static str),
    Categorical,
    Id,
    Tick,
    Index,
    /// The cell of this row, in a grid of so many axes.
    Cell(usize),
    Despawn,
    Spawn(usize),
    /// Reads a component from a cell of a grid.
    At(usize, String),
    /// Deposits into a component of a grid, or else into a resource.
    Add(Option<usize>, String),
    Claim(usize, ClaimCall),
    Grid(usize, GridCall),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ClaimCall {
    Claim,
    Won,
    Claimed,
    Winner,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum GridCall {
    Size,
    Cell,
    Contains,
    RandomCell,
    Rank,
    /// Counts this kind.
    Count(usize),
}

/// The built-ins that the model's code names.
pub(crate) type Builtins = BTreeMap<String, Builtin>;

struct Offers<'s> {
    source: &'s mut Source,
    taken: Builtins,
}

impl Offers<'_> {
    fn add(
        &mut self,
        name: &str,
        builtin: Builtin,
        parameters: &[&str],
        result: Option<&str>,
    ) -> Result<()> {
        let parameters: Vec<String> = parameters.iter().map(|ty| (*ty).to_owned()).collect();
        self.source.offer(name, &parameters, result);
        let Some(mention) = self.source.mention(name).filter(|_| !self.source.declares(name))
        else {
            return Ok(());
        };
        if self.taken.insert(name.to_owned(), builtin).is_some() {
            let error = Error::new(
                Code::DuplicateName,
                format!("the names in model.toml give `{name}` two meanings"),
            );
            return Err(error.at(mention.clone()).help("rename the grid, kind or claim"));
        }
        Ok(())
    }
}

/// Declares in `source` each built-in that the model's code names.
pub(crate) fn offer(manifest: &Manifest, source: &mut Source) -> Result<Builtins> {
    let mut offers = Offers { source, taken: Builtins::new() };
    for (name, own_name, parameters, result) in library_exports() {
        let parameters: Vec<&str> = parameters.iter().map(String::as_str).collect();
        offers.add(name, Builtin::Library(own_name), &parameters, result.as_deref())?;
    }
    let weight_counts = offers
        .source
        .mentions()
        .filter_map(|name| name.strip_prefix("rand_categorical_")?.parse().ok());
    for count in weight_counts.collect::<BTreeSet<NonZeroU16>>() {
        offers.add(
            &format!("rand_categorical_{count}"),
            Builtin::Categorical,
            &[&format!("array<f32, {count}>")],
            Some("u32"),
        )?;
    }
    offers.add("id", Builtin::Id, &[], Some("Entity"))?;
    offers.add("tick", Builtin::Tick, &[], Some("u32"))?;
    offers.add("index", Builtin::Index, &[], Some("u32"))?;
    offers.add("despawn", Builtin::Despawn, &[], None)?;
    let axes = manifest.grids.values().map(|grid| grid.size.get_ref().len()).min().unwrap_or(2);
    offers.add("cell", Builtin::Cell(axes), &[], Some(&format!("vec{axes}i")))?;
    offers.add("cell3", Builtin::Cell(3), &[], Some("vec3i"))?;
    for (at, (name, kind)) in manifest.kinds.iter().enumerate() {
        let components: Vec<&str> =
            kind.components.iter().map(|component| component.get_ref().as_str()).collect();
        offers.add(&format!("spawn_{name}"), Builtin::Spawn(at), &components, None)?;
    }
    for name in manifest.resources.keys() {
        offers.add(
            &format!("add_{name}"),
            Builtin::Add(None, name.to_string()),
            &[name.get_ref()],
            None,
        )?;
    }
    offer_grids(manifest, &mut offers)?;
    offer_claims(manifest, &mut offers)?;
    Ok(offers.taken)
}

fn cell_type(manifest: &Manifest, grid: usize) -> String {
    format!("vec{}i", manifest.grids[grid].size.get_ref().len())
}

fn offer_grids(manifest: &Manifest, offers: &mut Offers) -> Result<()> {
    for (at, (name, grid)) in manifest.grids.iter().enumerate() {
        let cell = &*cell_type(manifest, at);
        let mut add = |suffix: &str, call, parameters: &[&str], result| {
            offers.add(
                &format!("{name}_{suffix}"),
                Builtin::Grid(at, call),
                parameters,
                Some(result),
            )
        };
        add("size", GridCall::Size, &[], cell)?;
        add("cell", GridCall::Cell, &[cell], cell)?;
        add("contains", GridCall::Contains, &[cell], "bool")?;
        add("random_cell", GridCall::RandomCell, &[], cell)?;
        add("rank", GridCall::Rank, &[], "u32")?;
        for (kind, kind_name) in manifest.kinds.keys().enumerate() {
            add(&format!("count_{kind_name}"), GridCall::Count(kind), &[cell], "u32")?;
        }
        for component in grid.components.iter().map(|component| component.get_ref()) {
            offers.add(
                &format!("{component}_at"),
                Builtin::At(at, component.clone()),
                &[cell],
                Some(component),
            )?;
            offers.add(
                &format!("add_{component}"),
                Builtin::Add(Some(at), component.clone()),
                &[cell, component],
                None,
            )?;
        }
    }
    Ok(())
}

fn offer_claims(manifest: &Manifest, offers: &mut Offers) -> Result<()> {
    for (at, (name, claim)) in manifest.claims.iter().enumerate() {
        let cell = cell_type(
            manifest,
            position(&manifest.grids, claim.on.get_ref()).expect("names are checked"),
        );
        let parameters: Vec<&str> = [&*cell]
            .into_iter()
            .chain(claim.priority.map(|priority| priority.type_name()))
            .collect();
        offers.add(
            &format!("claim_{name}"),
            Builtin::Claim(at, ClaimCall::Claim),
            &parameters,
            None,
        )?;
        offers.add(
            &format!("won_{name}"),
            Builtin::Claim(at, ClaimCall::Won),
            &[],
            Some("bool"),
        )?;
        offers.add(
            &format!("claimed_{name}"),
            Builtin::Claim(at, ClaimCall::Claimed),
            &[],
            Some("bool"),
        )?;
        offers.add(
            &format!("winner_{name}"),
            Builtin::Claim(at, ClaimCall::Winner),
            &[],
            Some("Entity"),
        )?;
    }
    Ok(())
}
