//! A model's manifest and WGSL, checked against each other.

use std::collections::BTreeSet;

use myriad_kernel::{Code, Function, Layout, Program, Result, Source};

use super::builtins::Builtins;
use super::files::ModelFiles;
use super::inputs::Inputs;
use super::manifest::{Manifest, Name};
use super::offers::{self, Shown};
use super::parameters::Parameters;
use super::schema::{self, Schema};
use super::tolerances::{self, Tolerances};
use super::{bookkeeping, names, optional, totals};

/// All that the planner works from.
pub(crate) struct Declarations {
    pub manifest: Manifest,
    pub program: Program,
    pub builtins: Builtins,
    pub shown: Shown,
    pub parameters: Parameters,
    pub schema: Schema,
    pub inputs: Inputs,
    /// In the manifest's order.
    pub events: Vec<Layout>,
    pub tolerances: Tolerances,
}

impl Declarations {
    pub fn read(files: &ModelFiles) -> Result<Self> {
        let manifest = Manifest::parse([&files.manifest].into_iter().chain(&files.parts))?;
        names::check(&manifest)?;
        let mut source = match files.parts.is_empty() {
            true => Source::new(&files.code)?,
            false => Source::new(&myriad_kernel::share_structs(&files.code, "Params")?)?,
        };
        check_signatures_can_be_written(&manifest, &source)?;
        let edited = optional::edited_labels(&manifest, &source);
        write_conditions(&manifest, &edited, &mut source)?;
        if source.declares("Params") {
            source.provide("params", "var<private> params: Params;")?;
        }
        let (builtins, shown) = offers::offer(&manifest, &edited, &mut source)?;
        let program = Program::compile(source)?;
        let parameters = Parameters::defaults(&manifest, program.layout("Params"))?;
        let mut schema = Schema::new(&manifest, &program, &parameters, &builtins)?;
        let inputs = Inputs::declare(&manifest, &mut schema)?;
        totals::reserve_lost_totals(&mut schema, &builtins);
        bookkeeping::reserve(&manifest, &mut schema);
        totals::reserve_bins(&manifest, &mut schema)?;
        let events = manifest
            .events
            .iter()
            .filter_map(|name| Some(program.layout(name.get_ref())?.0))
            .collect();
        let tolerances = tolerances::read(&manifest, &schema)?;
        Ok(Self {
            manifest,
            program,
            builtins,
            shown,
            parameters,
            schema,
            inputs,
            events,
            tolerances,
        })
    }

    /// The function that holds a `where`, an `until` or a `when`.
    pub fn condition(&self, written: Option<&Name>) -> Option<Function> {
        self.program.function(&condition_name(written?))
    }
}

fn condition_name(written: &Name) -> String {
    format!("myriad_condition_{}", written.span().start)
}

/// The built-ins' signatures are made from the manifest, whose mistakes must not surface there.
fn check_signatures_can_be_written(manifest: &Manifest, source: &Source) -> Result<()> {
    if let Some(unknown) = manifest
        .held_components()
        .chain(&manifest.events)
        .chain(manifest.kinds.values().flat_map(|kind| &kind.optional))
        .find(|name| !source.declares_struct(name.get_ref()))
    {
        return Err(schema::unknown_component(
            manifest,
            unknown,
            source.declarations().filter(|name| source.declares_struct(name)),
        ));
    }
    let mut others = manifest.all_tags().chain(manifest.kinds.keys()).chain(manifest.grids.keys());
    let is_edited = |name: &Name| {
        ["insert", "remove"].iter().any(|edit| source.mention(&format!("{edit}_{name}")).is_some())
    };
    if let Some(name) = others.find(|name| {
        source.declares_struct(name.get_ref())
            && (is_edited(name) || manifest.all_tags().any(|tag| tag == *name))
    }) {
        let error = manifest.error(
            name,
            Code::DuplicateName,
            format!("`{name}` is also the name of a struct"),
        );
        return Err(error.help(
            "rename one of them; a struct is listed under `components`, and a tag has no fields",
        ));
    }
    let mut sizes = manifest
        .grids
        .values()
        .map(|grid| &grid.size)
        .chain(manifest.spaces.values().map(|space| &space.size));
    match sizes.find(|size| !matches!(size.get_ref().len(), 2 | 3)) {
        Some(size) => Err(manifest
            .error(size, Code::Manifest, "a grid or space has two or three sides")
            .help("write `size = [100, 100]`; a line of cells is `[100, 1]`")),
        None => Ok(()),
    }
}

/// Each condition becomes a function whose parameters are named after the components in it.
fn write_conditions(
    manifest: &Manifest,
    edited: &BTreeSet<String>,
    source: &mut Source,
) -> Result<()> {
    let components =
        manifest.held_components().map(Name::get_ref).chain(edited).map(String::as_str);
    let components: BTreeSet<&str> =
        components.filter(|name| source.declares_struct(name)).collect();
    let wheres = manifest.metrics.values().filter_map(|metric| metric.condition.as_ref());
    let untils = manifest.repeats.values().filter_map(|repeat| repeat.until.as_ref());
    let whens = manifest.clocks.values().filter_map(|clock| clock.when.as_ref());
    for condition in wheres.chain(untils).chain(whens) {
        if condition.get_ref().trim().is_empty() {
            return Err(manifest
                .error(condition, Code::Manifest, "this condition is empty")
                .help("write one, such as `Energy.value > 0.0`"));
        }
        let text = manifest.inside(condition);
        let names = Source::names_in(&text)?;
        if let Some(tag) = manifest
            .all_tags()
            .chain(manifest.kinds.keys())
            .find(|tag| names.contains(&tag.get_ref().as_str()) && !source.declares(tag.get_ref()))
        {
            let error = manifest.error(
                condition,
                Code::UnknownName,
                format!("`{tag}` has no value to test in a condition"),
            );
            return Err(error.help("filter by kinds and tags with `with` and `without`"));
        }
        let used: BTreeSet<&str> =
            names.into_iter().filter(|name| components.contains(name)).collect();
        let parameters: Vec<String> = used.iter().map(|name| format!("{name}: {name}")).collect();
        source.generate(
            &format!(
                "fn {}({}) -> bool {{ return (",
                condition_name(condition),
                parameters.join(", ")
            ),
            text.clone(),
        );
        source.expression(&text)?;
        source.generate("); }\n", text);
    }
    Ok(())
}
