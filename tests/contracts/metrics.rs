//! Metrics are exact for integers, and use one fixed tree for floats.

use myriad::{Code, Model};
use myriad_tests::*;

fn sample(count: u32, metrics: &str) -> Model {
    model(
        &format!(
            r#"params.least = 10
            kinds.Red = {{ components = ["Data"], count = {count}, init = "fill" }}
            kinds.Blue = {{ components = ["Data"], count = 3, init = "fill" }}
            [metrics]
            {metrics}"#
        ),
        "struct Params { least: i32 }
        struct Data { large: u32, signed: i32, float: f32, vast: f32, flag: bool, clock: Fixed }
        fn fill(data: ptr<function, Data>) {
            let n = i32(index());
            let float = (rand() - 0.5) * f32(1u << rand_below(30u));
            *data = Data(0xfffffff0u, n - 20, float, 1e38, n % 3 == 0, Fixed(n) - Fixed(2.25));
        }",
    )
}

#[test]
fn integer_sums_are_exact_past_32_bits_and_below_zero() {
    let metrics = "large.sum = 'Data.large'\nsigned.sum = 'Data.signed'\nflags.sum = 'Data.flag'\nclock.sum = 'Data.clock'";
    let mut simulation = run(&sample(30, metrics), 0);
    let expected = [33.0 * 4_294_967_280.0, 438.0 - 660.0, 11.0, 438.0 - 33.0 * 2.25];
    assert_eq!(
        ["large", "signed", "flags", "clock"].map(|name| metric(&mut simulation, name)),
        expected
    );
}

#[test]
fn filters_apply_to_every_statistic() {
    let each = ["min", "max", "mean", "sum"].map(|name| format!("{name} = {{ {name} = 'Data.signed', without = ['Blue'], where = 'abs(Data.signed) > params.least' }}"));
    let metrics = each.join("\n")
        + "\nnone = { max = 'Data.float', where = 'false' }\nblue = { count = 'Data', with = ['Blue'] }";
    let measured = run(&sample(35, &metrics), 0).measure().unwrap();
    let expected = [Some(-20.0), Some(14.0), Some(-7.5), Some(-105.0), None, Some(3.0)];
    assert_eq!(
        ["min", "max", "mean", "sum", "none", "blue"].map(|name| measured.get(0, name)),
        expected
    );
}

#[test]
fn floats_sum_by_pairs_in_row_order() {
    fn by_pairs(terms: &[f64]) -> f32 {
        match terms {
            [only] => *only as f32,
            _ => {
                let (left, right) = terms.split_at(terms.len().next_power_of_two() / 2);
                by_pairs(left) + by_pairs(right)
            }
        }
    }
    let metrics = ["sum", "min", "max"]
        .map(|name| format!("{name} = {{ {name} = 'Data.float', with = ['Red'] }}"))
        .join("\n");
    for count in [1, 255, 70_001] {
        let mut simulation = run(&sample(count, &metrics), 0);
        let terms = simulation.column(0, "Red", "Data.float").unwrap();
        assert_eq!(metric(&mut simulation, "sum"), f64::from(by_pairs(&terms)));
        assert_eq!(metric(&mut simulation, "min"), terms.iter().copied().fold(f64::MAX, f64::min));
        assert_eq!(metric(&mut simulation, "max"), terms.iter().copied().fold(f64::MIN, f64::max));
    }
}

#[test]
fn a_float_sum_that_overflows_is_an_error() {
    let model = sample(100, "vast.sum = 'Data.vast'");
    for runtime in devices() {
        assert_eq!(
            run_on(runtime, &model, &[model.start(1)], 0).measure().unwrap_err().code(),
            Code::Overflow
        );
    }
}
