//! Joins the pieces into a model.

use myriad_recipe::{Audience, Code, Diagnostic, Diagnostics, Plan};

use crate::Piece;

const SHARED_CODE: &str = "
struct Position { value: vec3f }
struct Velocity { value: vec3f }
struct Age { seconds: f32, span: f32 }
struct Colour { value: vec4f }
struct Backlog { owed: f32 }

fn point_in_ball() -> vec3f { return pow(rand(), 1.0 / 3.0) * rand_unit3(); }
";

const SHARED_METRICS: &str = r#"
[metrics.particles]
count = "Particle"

[metrics.height]
mean = "Position.value.y"
"#;

/// The two files of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelText {
    /// Its `model.toml`.
    pub manifest: String,
    /// Its WGSL.
    pub code: String,
}

pub(crate) fn link(plan: &Plan<Piece>) -> Result<ModelText, Diagnostics> {
    refuse_loose_ends(plan)?;
    let join = |part: fn(&Piece) -> &str, separator: &str| {
        Vec::from_iter(plan.fragments().map(|(_, piece)| part(piece))).join(separator)
    };
    let (header, values) = (join(|piece| &piece.header, ""), join(|piece| &piece.values, ""));
    let (tables, fields) = (join(|piece| &piece.tables, ""), join(|piece| &piece.fields, ""));
    let functions = join(|piece| &piece.code, "\n");
    let source = format!("# Compiled from the recipe {}\n", plan.view().digest());
    Ok(ModelText {
        manifest: format!("{source}{header}\n[params]\n{values}{SHARED_METRICS}{tables}"),
        code: format!("struct Params {{\n{fields}}}\n{SHARED_CODE}\n{functions}"),
    })
}

/// A node that feeds nothing would have no effect, in silence.
fn refuse_loose_ends(plan: &Plan<Piece>) -> Result<(), Diagnostics> {
    let view = plan.view();
    if !view.nodes().any(|node| node.kind() == "scene") {
        let refusal = Diagnostic::new(Code::Adapter, "nodes", "this audience sees no scene");
        return Err(refusal.help("compile for an audience that does").into());
    }
    // In a narrower view, what a node feeds may only be hidden.
    let is_whole = view.audience() == Audience::Private;
    let loose =
        view.nodes().filter(|node| is_whole && node.kind() != "scene" && node.fan_out() == 0);
    let refusals = loose.map(|node| {
        let id = node.id();
        Diagnostic::new(Code::Adapter, format!("nodes.{id}"), format!("`{id}` feeds nothing"))
            .help("name it among the inputs of an emitter or of the scene, or remove it")
    });
    Diagnostics::refuse(refusals.collect())
}
