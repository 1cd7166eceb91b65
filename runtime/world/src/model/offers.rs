//! The names and signatures of the functions that a model's declarations give its WGSL.

use std::collections::BTreeSet;
use std::num::NonZeroU16;

use myriad_kernel::{Code, Error, Result, Source, library_exports};

use super::builtins::{
    Builtin, Builtins, ClaimCall, GridCall, KindCall, NetworkCall, Recipient, ReferenceCall,
    SpaceCall,
};
use super::manifest::{Manifest, Name};
use super::space;

/// The fields that a loop's variable has of its own, which hide anything else of that name.
const OWN_FIELDS: [&str; 4] = ["id", "offset", "distance2", "other"];

/// What the variable of a neighbour or link loop shows of the entity that it stands on. Only
/// what the code names after a dot is there, so only that is sorted and copied.
#[derive(Default)]
pub(crate) struct Shown {
    pub id: bool,
    pub components: Vec<String>,
    /// Kinds and tags, each shown as a `bool`.
    pub tags: Vec<String>,
}

struct Offers<'a> {
    manifest: &'a Manifest,
    source: &'a mut Source,
    /// The components that entities can have.
    components: BTreeSet<&'a str>,
    /// Their kinds and tags.
    tags: BTreeSet<&'a str>,
    taken: Builtins,
}

/// Declares in `source` each built-in that the model's code names.
pub(crate) fn offer(
    manifest: &Manifest,
    edited: &BTreeSet<String>,
    source: &mut Source,
) -> Result<(Builtins, Shown)> {
    let held = manifest.kinds.values().flat_map(|kind| &kind.components).map(Name::get_ref);
    let components = held
        .chain(edited)
        .map(String::as_str)
        .filter(|name| source.declares_struct(name))
        .collect();
    let tags = manifest
        .kinds
        .keys()
        .chain(manifest.all_tags())
        .map(|name| name.get_ref().as_str())
        .collect();
    let mut offers = Offers { manifest, source, components, tags, taken: Builtins::new() };
    let shown = offers.shown();
    offers.library()?;
    offers.world()?;
    offers.entities(edited)?;
    offers.grids()?;
    offers.contests()?;
    offers.spaces(&shown)?;
    offers.networks(&shown)?;
    Ok((offers.taken, shown))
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
            return Err(error
                .at(mention.clone())
                .help("rename one of the things that it could be about"));
        }
        Ok(())
    }

    fn shown(&self) -> Shown {
        let named = |names: &BTreeSet<&str>| {
            names
                .iter()
                .filter(|name| self.source.mentions_member(name) && !OWN_FIELDS.contains(name))
                .map(|name| (*name).to_owned())
                .collect()
        };
        Shown {
            id: self.source.mentions_member("id"),
            components: named(&self.components),
            tags: named(&self.tags),
        }
    }

    fn library(&mut self) -> Result<()> {
        for (name, own_name, parameters, result) in library_exports() {
            let parameters: Vec<&str> = parameters.iter().map(String::as_str).collect();
            self.add(name, Builtin::Library(own_name), &parameters, result.as_deref())?;
        }
        let weight_counts = self
            .source
            .mentions()
            .filter_map(|name| name.strip_prefix("rand_categorical_")?.parse().ok());
        weight_counts.collect::<BTreeSet<NonZeroU16>>().into_iter().try_for_each(|count| {
            self.add(
                &format!("rand_categorical_{count}"),
                Builtin::Categorical,
                &[&format!("array<f32, {count}>")],
                Some("u32"),
            )
        })
    }

    fn world(&mut self) -> Result<()> {
        let manifest = self.manifest;
        self.add("tick", Builtin::Tick, &[], Some("u32"))?;
        self.add("index", Builtin::Index, &[], Some("u32"))?;
        self.add("stop", Builtin::Stop, &[], None)?;
        for name in manifest.resources.keys() {
            self.add(
                &format!("add_{name}"),
                Builtin::Add(Recipient::World, name.to_string()),
                &[name.get_ref()],
                None,
            )?;
        }
        for name in manifest.content.keys().map(Name::get_ref) {
            self.add(&format!("{name}_get"), Builtin::Content(name.clone()), &["u32"], Some(name))?;
        }
        for (at, name) in manifest.clocks.keys().enumerate() {
            self.add(&format!("pulses_{name}"), Builtin::Pulses(at), &[], Some("u32"))?;
        }
        for (at, name) in manifest.events.iter().enumerate() {
            self.add(&format!("emit_{name}"), Builtin::Emit(at), &[name.get_ref()], None)?;
        }
        for (at, (name, metric)) in manifest
            .metrics
            .iter()
            .enumerate()
            .filter(|(_, (_, metric))| metric.lost.is_none() && metric.histogram.is_none())
        {
            self.add(
                &format!("metric_{name}"),
                Builtin::Metric(at),
                &[],
                Some(if metric.count.is_some() { "u32" } else { "f32" }),
            )?;
        }
        Ok(())
    }

    fn entities(&mut self, edited: &BTreeSet<String>) -> Result<()> {
        self.add("id", Builtin::Id, &[], Some("Entity"))?;
        self.add("despawn", Builtin::Despawn, &[], None)?;
        self.add("descend_from", Builtin::DescendFrom, &["Entity", "Entity"], None)?;
        self.add("alive", Builtin::Reference(ReferenceCall::Alive), &["Entity"], Some("bool"))?;
        for (at, (name, kind)) in self.manifest.kinds.iter().enumerate() {
            let components = kind.components.iter().map(|component| component.get_ref().as_str());
            let components =
                Vec::from_iter(components.filter(|own| !self.manifest.is_pedigree(own)));
            self.add(&format!("spawn_{name}"), Builtin::Spawn(at), &components, None)?;
            self.add(
                &format!("count_{name}"),
                Builtin::Kind(at, KindCall::Count),
                &[],
                Some("u32"),
            )?;
            self.add(
                &format!("nth_{name}"),
                Builtin::Kind(at, KindCall::Nth),
                &["u32"],
                Some("Entity"),
            )?;
            self.add(
                &format!("random_{name}"),
                Builtin::Kind(at, KindCall::Random),
                &[],
                Some("Entity"),
            )?;
            self.add(
                &format!("weighted_{name}"),
                Builtin::Kind(at, KindCall::Weighted),
                &[],
                Some("Entity"),
            )?;
        }
        for label in &self.components | &self.tags {
            self.add(
                &format!("has_{label}"),
                Builtin::Reference(ReferenceCall::Has(label.into())),
                &["Entity"],
                Some("bool"),
            )?;
        }
        for component in self.components.clone() {
            self.add(
                &format!("{component}_of"),
                Builtin::Reference(ReferenceCall::Of(component.into())),
                &["Entity"],
                Some(component),
            )?;
            let is_on_a_grid = self
                .manifest
                .grids
                .values()
                .flat_map(|grid| &grid.components)
                .any(|own| own.get_ref() == component);
            let name = format!("add_{component}{}", if is_on_a_grid { "_of" } else { "" });
            self.add(
                &name,
                Builtin::Add(Recipient::Entity, component.into()),
                &["Entity", component],
                None,
            )?;
        }
        edited.iter().try_for_each(|label| {
            let value = self.components.get(label.as_str()).copied();
            self.add(
                &format!("insert_{label}"),
                Builtin::Insert(label.clone()),
                value.as_slice(),
                None,
            )?;
            self.add(&format!("remove_{label}"), Builtin::Remove(label.clone()), &[], None)
        })
    }

    fn grids(&mut self) -> Result<()> {
        let manifest = self.manifest;
        let axes = manifest.grids.values().map(|grid| grid.size.get_ref().len()).min().unwrap_or(2);
        self.add("cell", Builtin::Cell(axes), &[], Some(&format!("vec{axes}i")))?;
        self.add("cell3", Builtin::Cell(3), &[], Some("vec3i"))?;
        for (at, (name, grid)) in manifest.grids.iter().enumerate() {
            let cell = &*format!("vec{}i", grid.size.get_ref().len());
            let mut add = |suffix: &str, call, parameters: &[&str], result| {
                self.add(
                    &format!("{name}_{suffix}"),
                    Builtin::Grid(at, call),
                    parameters,
                    Some(result),
                )
            };
            add("size", GridCall::Size, &[], cell)?;
            add("cell_size", GridCall::CellSize, &[], "vec2f")?;
            add("cell", GridCall::Cell, &[cell], cell)?;
            add("contains", GridCall::Contains, &[cell], "bool")?;
            add("random_cell", GridCall::RandomCell, &[], cell)?;
            add("rank", GridCall::Rank, &[], "u32")?;
            for (kind, kind_name) in manifest.kinds.keys().enumerate() {
                add(&format!("count_{kind_name}"), GridCall::Count(kind), &[cell], "u32")?;
            }
            for component in grid.components.iter().map(Name::get_ref) {
                self.add(
                    &format!("{component}_at"),
                    Builtin::At(at, component.clone()),
                    &[cell],
                    Some(component),
                )?;
                self.add(
                    &format!("add_{component}"),
                    Builtin::Add(Recipient::Cell(at), component.clone()),
                    &[cell, component],
                    None,
                )?;
            }
        }
        Ok(())
    }

    fn contests(&mut self) -> Result<()> {
        let manifest = self.manifest;
        for (at, contest) in manifest.contests().enumerate() {
            let cell = contest
                .on
                .and_then(|on| manifest.grids.get(on))
                .map(|grid| format!("vec{}i", grid.size.get_ref().len()));
            let goal = cell.as_deref().unwrap_or("Entity");
            let parameters: Vec<&str> = [goal]
                .into_iter()
                .chain(contest.priority.map(|priority| priority.type_name()))
                .collect();
            let mut add = |prefix: &str, call, parameters: &[&str], result| {
                self.add(
                    &format!("{prefix}_{}", contest.name),
                    Builtin::Claim(at, call),
                    parameters,
                    result,
                )
            };
            let claim = ClaimCall::Claim { on_entities: cell.is_none() };
            if contest.on.is_some() {
                add("claim", claim, &parameters, None)?;
                add("claimed", ClaimCall::Claimed, &[], Some("bool"))?;
                add("winner", ClaimCall::Winner, &[], Some("Entity"))?;
            } else {
                add("pair", claim, &parameters, None)?;
                add("paired", ClaimCall::Claimed, &[], Some("bool"))?;
                add("partner", ClaimCall::Winner, &[], Some("Entity"))?;
            }
            add("won", ClaimCall::Won, &[], Some("bool"))?;
        }
        Ok(())
    }

    /// Declares the struct of a loop's variable: `own` fields, then what is shown.
    fn loop_variable(&mut self, name: &str, own: &str, shown: &Shown) -> Result<()> {
        let components =
            shown.components.iter().map(|component| format!(", {component}: {component}"));
        let rest: String =
            components.chain(shown.tags.iter().map(|tag| format!(", {tag}: bool"))).collect();
        self.source.provide(name, &format!("struct {name} {{ {own}, id: Entity{rest} }}"))
    }

    fn spaces(&mut self, shown: &Shown) -> Result<()> {
        for (at, (name, axes, is_continuous)) in space::declared(self.manifest).enumerate() {
            let (scalar, suffix) = if is_continuous { ("f32", 'f') } else { ("i32", 'i') };
            let (place, neighbour) =
                (&*format!("vec{axes}{suffix}"), &*format!("{name}_Neighbour"));
            let own = format!(
                "myriad_centre: {place}, myriad_radius: {scalar}, offset: {place}, distance2: {scalar}"
            );
            self.loop_variable(neighbour, &own, shown)?;
            let mut add = |suffix: &str, call, parameters: &[&str], result| {
                self.add(
                    &format!("{name}_{suffix}"),
                    Builtin::Space(at, call),
                    parameters,
                    Some(result),
                )
            };
            add("near", SpaceCall::Near, &[scalar], neighbour)?;
            add("around", SpaceCall::Around, &[place, scalar], neighbour)?;
            add("next", SpaceCall::Next, &[&format!("ptr<function, {neighbour}>")], "bool")?;
            add("offset", SpaceCall::Offset, &[place, place], place)?;
            if is_continuous {
                add("size", SpaceCall::Size, &[], place)?;
                add("place", SpaceCall::Place, &[place], place)?;
                add("random_place", SpaceCall::RandomPlace, &[], place)?;
            }
        }
        Ok(())
    }

    fn networks(&mut self, shown: &Shown) -> Result<()> {
        for (at, name) in self.manifest.networks.keys().enumerate() {
            let link = &*format!("{name}_Link");
            self.loop_variable(link, "myriad_end: Entity, other: Entity", shown)?;
            let mut add = |suffix: &str, call, parameters: &[&str], result| {
                self.add(
                    &format!("{name}_{suffix}"),
                    Builtin::Network(at, call),
                    parameters,
                    Some(result),
                )
            };
            add("links", NetworkCall::Links, &[], link)?;
            add("links_of", NetworkCall::LinksOf, &["Entity"], link)?;
            add("next", NetworkCall::Next, &[&format!("ptr<function, {link}>")], "bool")?;
        }
        Ok(())
    }
}
