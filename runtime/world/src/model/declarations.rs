//! A model's manifest and WGSL, checked against each other.

use std::collections::BTreeSet;

use myriad_kernel::{Code, Program, Result, Source};

use super::builtins::{self, Builtins};
use super::files::ModelFiles;
use super::manifest::{Manifest, names};
use super::parameters::Parameters;
use super::schema::{self, Schema};
use super::tolerances::{self, Tolerances};

/// All that the planner works from.
pub(crate) struct Declarations {
    pub manifest: Manifest,
    pub program: Program,
    pub builtins: Builtins,
    pub parameters: Parameters,
    pub schema: Schema,
    pub tolerances: Tolerances,
}

/// The name of the function that holds the `where` of the metric at this position.
pub(crate) fn condition_name(metric: usize) -> String {
    format!("myriad_where_{metric}")
}

impl Declarations {
    pub fn read(files: &ModelFiles) -> Result<Self> {
        let manifest = Manifest::parse(files.manifest.clone())?;
        schema::check_names(&manifest)?;
        let mut source = Source::new(&files.code)?;
        check_signatures_can_be_written(&manifest, &source)?;
        write_conditions(&manifest, &mut source)?;
        if source.declares("Params") {
            source.provide("params", "var<private> params: Params;")?;
        }
        let builtins = builtins::offer(&manifest, &mut source)?;
        let program = Program::compile(source)?;
        let parameters = Parameters::defaults(&manifest, program.layout("Params"))?;
        let mut schema = Schema::new(&manifest, &program, &parameters)?;
        crate::planner::reserve_lost_totals(&mut schema, &builtins);
        let tolerances = tolerances::read(&manifest, &schema)?;
        Ok(Self { manifest, program, builtins, parameters, schema, tolerances })
    }
}

/// The built-ins' signatures are made from the manifest, whose mistakes must not surface there.
fn check_signatures_can_be_written(manifest: &Manifest, source: &Source) -> Result<()> {
    if let Some(unknown) =
        manifest.held_components().find(|name| !source.declares_struct(name.get_ref()))
    {
        return Err(schema::unknown_component(
            manifest,
            unknown,
            source.declarations().filter(|name| source.declares_struct(name)),
        ));
    }
    match manifest.grids.values().find(|grid| !matches!(grid.size.get_ref().len(), 2 | 3)) {
        Some(grid) => Err(manifest
            .error(&grid.size, Code::Manifest, "a grid has two or three sides")
            .help("write `size = [100, 100]`; a line of cells is `[100, 1]`")),
        None => Ok(()),
    }
}

/// Each `where` becomes a function whose parameters are named after the components in it.
fn write_conditions(manifest: &Manifest, source: &mut Source) -> Result<()> {
    let components: BTreeSet<&str> =
        manifest.held_components().map(|name| name.get_ref().as_str()).collect();
    for (at, (metric, name)) in manifest.metrics.values().zip(names(&manifest.metrics)).enumerate()
    {
        let Some(condition) = &metric.condition else { continue };
        if condition.get_ref().trim().is_empty() {
            let error = manifest.error(
                condition,
                Code::Manifest,
                format!("the `where` of `{name}` is empty"),
            );
            return Err(error.help("write a condition, such as `Energy.value > 0.0`"));
        }
        let text = manifest.inside(condition);
        let used: BTreeSet<&str> =
            Source::names_in(&text)?.into_iter().filter(|name| components.contains(name)).collect();
        let parameters: Vec<String> = used.iter().map(|name| format!("{name}: {name}")).collect();
        source.generate(
            &format!("fn {}({}) -> bool {{ return (", condition_name(at), parameters.join(", ")),
            text.clone(),
        );
        source.expression(&text)?;
        source.generate("); }\n", text);
    }
    Ok(())
}
