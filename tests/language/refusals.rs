//! What has no meaning in a system is refused by name, at its line.

use myriad::Code;

use crate::examples::model_of;

/// Checks the refusal of `code`, which stands on the third line of a model.
fn wrongly_refused(name: &str, code: &str) -> Option<String> {
    let Err(error) = model_of(&format!("// A model.\n\n{code}"), &["used(one)"]) else {
        return Some(format!("`{name}` is accepted"));
    };
    let is_right = error.code() == Code::Unsupported
        && error.message().contains(&format!("`{name}`"))
        && error.location().is_some_and(|place| place.line() == 3);
    (!is_right).then(|| format!("`{name}`: {error:?}"))
}

#[test]
fn declarations_for_hand_bound_shaders_are_refused() {
    let cases = [
        ("picture", "@group(0) @binding(0) var picture: texture_2d<f32>;"),
        ("smoothly", "@group(0) @binding(0) var smoothly: sampler;"),
        ("texture_2d", "fn size(picture: texture_2d<f32>) -> vec2u { return vec2u(); }"),
        ("data", "@group(0) @binding(0) var<storage, read_write> data: array<u32>;"),
        ("scale", "@group(0) @binding(0) var<uniform> scale: f32;"),
        ("total", "var<workgroup> total: atomic<u32>;"),
        ("tile", "var<workgroup> tile: array<f32, 4>;"),
        ("atomic", "struct Counter { hits: atomic<u32> }"),
        ("main", "@compute @workgroup_size(1) fn main() {}"),
        ("shade", "@fragment fn shade() -> @location(0) vec4f { return vec4f(); }"),
        ("place", "@vertex fn place() -> @builtin(position) vec4f { return vec4f(); }"),
        ("f64", "fn wide(x: f64) {}"),
        ("f16", "fn narrow(x: f16) {}"),
    ];
    let wrong = cases.iter().filter_map(|(name, code)| {
        wrongly_refused(name, &format!("{code}\nfn used(x: f32) -> f32 {{ return x; }}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn operations_between_invocations_are_refused() {
    let statements = [
        ("workgroupBarrier", "workgroupBarrier();"),
        ("storageBarrier", "storageBarrier();"),
        ("textureBarrier", "textureBarrier();"),
        ("subgroupBarrier", "subgroupBarrier();"),
        ("dpdx", "let slope = dpdx(x);"),
        ("dpdyFine", "let slope = dpdyFine(x);"),
        ("fwidth", "let slope = fwidth(x);"),
        ("subgroupAdd", "let total = subgroupAdd(x);"),
        ("subgroupBallot", "let votes = subgroupBallot(x > 0.0);"),
        ("subgroupShuffle", "let other = subgroupShuffle(x, 1u);"),
        ("subgroupBroadcastFirst", "let first = subgroupBroadcastFirst(x);"),
        ("quadSwapX", "let other = quadSwapX(x);"),
        ("discard", "if x > 0.0 { discard; }"),
    ];
    let wrong = statements.iter().filter_map(|(name, statement)| {
        wrongly_refused(name, &format!("fn used(x: f32) -> f32 {{ {statement}\nreturn x; }}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}
