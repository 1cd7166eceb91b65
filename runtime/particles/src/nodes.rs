//! What each kind of node compiles to.

use myriad_recipe::{Diagnostic, Unit, Value};

use crate::Piece;

/// The strict profile has no float between zero and this.
const SMALLEST: f64 = 1.0 / (1u128 << 95) as f64;

/// Each key of a force, with the acceleration that it adds. `@` stands for the node's parameters.
const FORCE_TERMS: [(&str, &str); 5] = [
    ("acceleration", "@acceleration"),
    ("drag", "-@drag * velocity"),
    ("pull", "@pull * (@centre - position)"),
    ("swirl", "cross(@swirl, position - @centre)"),
    ("jitter", "@jitter * rand_unit3()"),
];

pub(crate) fn compile(unit: &Unit<Piece>) -> Result<Piece, Diagnostic> {
    let is_tiny = |number: &f64| *number != 0.0 && number.abs() < SMALLEST;
    if let Some((key, _)) = unit.parameters().find(|(_, value)| numbers(value).iter().any(is_tiny))
    {
        let refusal = unit.refusal(key, "this is too small for the strict profile");
        return Err(refusal.help("give 0, or a size of at least 2.6e-29"));
    }
    let mut piece = Piece::default();
    let code = match unit.kind() {
        "scene" => scene(unit, &mut piece),
        "emitter" => emitter(unit, &mut piece),
        "force" => force(unit, &mut piece)?,
        "lifetime" => lifetime(unit, &mut piece)?,
        "colour" => colour(unit, &mut piece),
        other => {
            let refusal = unit.refusal("kind", format!("`{other}` is not a particle node"));
            return Err(refusal.help("check the recipe against the registry of `particles`"));
        }
    };
    piece.code = code.replace('@', &format!("params.{}_", unit.id()));
    Ok(piece)
}

fn numbers(value: &Value) -> &[f64] {
    match value {
        Value::Number(number) => std::slice::from_ref(number),
        Value::Vector(numbers) => numbers,
        _ => &[],
    }
}

fn scene(unit: &Unit<Piece>, piece: &mut Piece) -> String {
    piece.declare(unit, &["step"]);
    piece.header = format!("profile = {}\n", Value::from(unit.profile));
    piece
        .header
        .extend(unit.parameter("description").map(|text| format!("description = {text}\n")));
    "fn time_step() -> f32 { return @step; }\n".into()
}

fn lifetime(unit: &Unit<Piece>, piece: &mut Piece) -> Result<String, Diagnostic> {
    let [least, most] = ["least", "most"].map(|key| unit.parameter(key).and_then(Value::as_number));
    if least > most {
        return Err(unit.refusal("least", "`least` is more than `most`").help("swap them"));
    }
    piece.declare(unit, &["least", "most"]);
    let id = unit.id();
    Ok(format!("fn lifetime_{id}() -> f32 {{ return @least + (@most - @least) * rand(); }}\n"))
}

fn colour(unit: &Unit<Piece>, piece: &mut Piece) -> String {
    piece.declare(unit, &["start", "end"]);
    let id = unit.id();
    format!("fn colour_{id}(spent: f32) -> vec4f {{ return mix(@start, @end, spent); }}\n")
}

/// Terms that are zero are left out, so that they cost nothing.
fn force(unit: &Unit<Piece>, piece: &mut Piece) -> Result<String, Diagnostic> {
    let is_set = |key: &str| {
        unit.parameter(key).is_some_and(|value| numbers(value).iter().any(|number| *number != 0.0))
    };
    let (mut keys, terms): (Vec<&str>, Vec<&str>) =
        FORCE_TERMS.into_iter().filter(|(key, _)| is_set(key)).unzip();
    if is_set("pull") || is_set("swirl") {
        keys.push("centre");
    } else if is_set("centre") {
        let refusal = unit.refusal("centre", "nothing acts about this centre");
        return Err(refusal.help("give `pull` or `swirl`, or remove it"));
    }
    piece.declare(unit, &keys);
    let sum = if terms.is_empty() { "vec3f(0.0)".into() } else { terms.join(" + ") };
    let id = unit.id();
    Ok(format!("fn force_{id}(position: vec3f, velocity: vec3f) -> vec3f {{ return {sum}; }}\n"))
}

fn emitter(unit: &Unit<Piece>, piece: &mut Piece) -> String {
    piece.declare(unit, &["rate", "jets", "origin", "radius", "velocity", "spread"]);
    let id = unit.id();
    piece.tables = format!(
        r#"
[kinds.Jet_{id}]
components = ["Backlog"]
count = "{id}_jets"

[kinds.Particle_{id}]
components = ["Position", "Velocity", "Age", "Colour"]
tags = ["Particle"]

[[systems]]
name = "advance_{id}"
with = ["Particle_{id}"]

[[systems]]
name = "release_{id}"
with = ["Jet_{id}"]

[metrics.{id}_count]
count = "Particle_{id}"
"#
    );
    let sources = |port: &'static str| unit.inputs(port).map(|(source, _, _)| source);
    let span: String = sources("lifetime").map(|source| format!("lifetime_{source}()")).collect();
    let [first_colour, later_colour] = ["0.0", "age.seconds / age.span"].map(|spent| {
        let source = sources("colour").next();
        source.map_or("vec4f(1.0)".into(), |source| format!("colour_{source}({spent})"))
    });
    let forces: String = sources("forces")
        .map(|source| format!("    total += force_{source}(position.value, velocity.value);\n"))
        .collect();
    format!(
        "fn release_{id}(backlog: ptr<function, Backlog>) {{
    backlog.owed += @rate * time_step();
    let due = u32(backlog.owed);
    backlog.owed -= f32(due);
    for (var born = 0u; born < due; born++) {{
        let position = Position(@origin + @radius * point_in_ball());
        let velocity = Velocity(@velocity + @spread * point_in_ball());
        spawn_Particle_{id}(position, velocity, Age(0.0, {span}), Colour({first_colour}));
    }}
}}

fn advance_{id}(
    position: ptr<function, Position>,
    velocity: ptr<function, Velocity>,
    age: ptr<function, Age>,
    colour: ptr<function, Colour>,
) {{
    age.seconds += time_step();
    if age.seconds >= age.span {{ despawn(); return; }}
    var total = vec3f(0.0);
{forces}    velocity.value += total * time_step();
    position.value += velocity.value * time_step();
    colour.value = {later_colour};
}}
"
    )
}
