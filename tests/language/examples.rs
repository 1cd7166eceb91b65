//! Small systems whose results are known, run on every executor.

use myriad::Model;

use crate::executors::{KIND, executors};

/// A model of one row that stores the bits of each expression. In them, `zero` and `one` are
/// floats and `none` is a `u32`, whose values no compiler knows.
pub fn model_of(declarations: &str, expressions: &[&str]) -> myriad::Result<Model> {
    let stores = (0..).zip(expressions);
    let stores: String =
        stores.map(|(at, value)| format!("found.bits[{at}] = bitcast<u32>({value});\n")).collect();
    Model::from_text(
        &format!(
            r#"kinds.{KIND} = {{ components = ["Found"], count = 1 }}
            systems = [{{ name = "find" }}]"#
        ),
        &format!(
            "{declarations}
            struct Found {{ bits: array<u32, {}> }}
            fn find(found: ptr<function, Found>) {{
                let none = found.bits[0];
                let zero = f32(none);
                let one = zero + 1.0;
                {stores}
            }}",
            expressions.len()
        ),
    )
}

/// Checks that the two expressions of each pair have the same bits, on every executor.
#[track_caller]
pub fn assert_same_bits(declarations: &str, pairs: &[[&str; 2]]) {
    let model = model_of(declarations, pairs.as_flattened()).unwrap();
    let fields: Vec<String> = (0..2 * pairs.len()).map(|at| format!("Found.bits[{at}]")).collect();
    for executor in executors() {
        let columns = executor.columns(&model, model.start(1), &fields).unwrap();
        for ([left, right], bits) in pairs.iter().zip(columns.chunks(2)) {
            let [found, expected] = [0, 1].map(|side| format!("{:#010x}", bits[side][0] as u32));
            assert_eq!(found, expected, "`{left}` and `{right}` on {executor}");
        }
    }
}
