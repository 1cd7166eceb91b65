//! Strict arithmetic gives the reference's bits through a real driver's compiler.

use myriad_world::{Model, Reference};

use crate::models::{assert_matches_reference, found, starts};
use crate::support::gpu;

/// A model that stores each expression of `x`, `y` and `z`, which range over many magnitudes.
fn model(profile: &str, expressions: &[&str]) -> Model {
    let manifest = format!(
        r#"profile = "{profile}"
        kinds.Sample = {{ components = ["Results"], count = 4000 }}
        systems = [{{ name = "compute" }}]
        metrics.first = {{ sum = "Results.r0" }}"#
    );
    let numbered = || expressions.iter().enumerate();
    let fields: String = numbered().map(|(at, _)| format!("r{at}: f32, ")).collect();
    let stores: String =
        numbered().map(|(at, value)| format!("results.r{at} = {value};\n")).collect();
    let code = format!(
        "struct Results {{ {fields} }}
        fn draw(exponents: u32) -> f32 {{
            let exponent = 127u - exponents / 2u + rand_below(exponents);
            return bitcast<f32>((rand_u32() & 0x807fffffu) | (exponent << 23u));
        }}
        fn compute(results: ptr<function, Results>) {{
            let x = draw(8u); let y = draw(40u); let z = draw(120u);
            {stores}
        }}"
    );
    Model::from_text(&manifest, &code).unwrap()
}

fn assert_exact(expressions: &[&str]) {
    let (gpu, model) = (gpu!(), model("strict", expressions));
    assert_matches_reference(&gpu, &model, &starts(&model, 1, &[]), 2);
}

#[test]
fn a_driver_can_neither_fuse_nor_reassociate() {
    assert_exact(&[
        "x * y + x * 0.3",
        "x * 0.3 * 0.7",
        "(x + y) - y",
        "(x + 0.1) + 0.2",
        "x * y - x * y",
        "z * z * 1e-9",
        "(z * 1e-20) * 1e20",
        "select(x, y, z * 1e30 * 1e30 - z * 1e30 * 1e30 < 1.0)",
    ]);
}

#[test]
fn quotients_roots_and_conversions_round_correctly() {
    assert_exact(&[
        "x / 3.0",
        "y / z",
        "z / 4.0",
        "sqrt(abs(z))",
        "f32(bitcast<u32>(z))",
        "f32(bitcast<i32>(z))",
        "f32(i32(z)) + f32(u32(y))",
        "floor(y) + round(x * 0.5) + fract(x)",
        "f32(bitcast<u32>(y) / (bitcast<u32>(x) & 15u))",
        "f32(bitcast<i32>(y) >> bitcast<u32>(x))",
    ]);
}

#[test]
fn the_library_matches() {
    assert_exact(&[
        "sin(z)",
        "exp(x)",
        "log(abs(z))",
        "atan2(x, y)",
        "pow(abs(x), x)",
        "rand_normal()",
    ]);
}

#[test]
fn local_arrays_and_divergent_loops_match() {
    let manifest = r#"
        kinds.Sample = { components = ["Tally"], count = 700 }
        systems = [{ name = "count" }]
    "#;
    let code = "
        struct Tally { bins: array<u32, 12>, sum: f32 }
        const WEIGHTS = array(1.5, 2.0, 0.3, 4.0, 0.7, 6.0, 7.1, 8.0, 9.9, 0.1, 1.1, 1.2);
        fn count(tally: ptr<function, Tally>) {
            var seen: array<u32, 100>;
            for (var round = rand_below(9u); round > 0u; round--) {
                loop {
                    let draw = rand_below(100u);
                    seen[draw] += 1u;
                    if draw < 10u { break; }
                    if draw == 50u { return; }
                    if draw > 80u { continue; }
                    tally.bins[draw % 12u] += seen[99u - draw];
                    tally.sum += WEIGHTS[draw % 12u];
                }
            }
        }
    ";
    let (gpu, model) = (gpu!(), Model::from_text(manifest, code).unwrap());
    assert_matches_reference(&gpu, &model, &starts(&model, 2, &[]), 3);
}

#[test]
fn the_native_profile_comes_close() {
    let (gpu, model) =
        (gpu!(), model("native", &["2.0 + sin(x) * exp(-abs(x)) + sqrt(abs(x)) / 3.0"]));
    let starts = starts(&model, 1, &[]);
    let [actual, expected] =
        [found(&model, gpu, &starts), found(&model, Reference, &starts)].map(|mut run| {
            run.step(1).unwrap();
            run.measure().unwrap().worlds[0][0].number().unwrap()
        });
    assert!(
        expected > 4000.0 && (actual / expected - 1.0).abs() < 1e-4,
        "{actual}, not {expected}"
    );
}
