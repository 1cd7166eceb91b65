//! Many random programs in one model, so that they share the cost of starting the compilers.

use std::ops::Range;

use myriad::Model;

use crate::executors::KIND;
use crate::generator::{Dialect, EXTREME_FLOATS, EXTREME_WORDS, INPUT, Program};

/// Not a multiple of any executor's lanes.
const ROWS: usize = 70;
/// Just enough to fill the inputs, so that some finite loops pass it.
const FAULTY_LOOP_BUDGET: u32 = 12;

pub struct Pack {
    pub programs: Vec<Program>,
    pub model: Model,
}

impl Pack {
    /// Where faults may happen, only the program whose seed is the parameter `chosen` runs.
    pub fn new(seeds: Range<u64>, dialect: Dialect) -> Result<Self, String> {
        let programs: Vec<Program> = seeds.map(|seed| Program::generate(seed, dialect)).collect();
        let model = compile(&programs, dialect).map_err(|error| {
            let culprit =
                programs.chunks(1).find_map(|one| Some((&one[0], compile(one, dialect).err()?)));
            let Some((Program { seed, source }, own)) = culprit else {
                return format!("{error:?}");
            };
            let text = own.location().map(|at| at.text().to_owned()).unwrap_or_default();
            format!("program {seed} is refused at `{text}`: {own:?}\n{source}")
        })?;
        Ok(Self { programs, model })
    }
}

/// The fields that a program writes.
pub fn output_fields(program: &Program) -> [String; 2] {
    ["trace", "level"].map(|field| format!("Output{}.{field}", program.seed))
}

/// The fields of `Input`, in the order of its memory.
pub fn input_fields() -> Vec<String> {
    let axes = |vector| ["x", "y", "z", "w"].map(|axis| format!("Input.{vector}.{axis}"));
    ["u", "i", "f"].into_iter().flat_map(axes).collect()
}

fn compile(programs: &[Program], dialect: Dialect) -> myriad::Result<Model> {
    let is_faulty = dialect == Dialect::Faulty;
    let (mut code, mut components, mut systems) = (String::new(), String::new(), String::new());
    for Program { seed, source } in programs {
        let runs = if is_faulty { format!("params.chosen == {seed}u") } else { "true".into() };
        code += &format!(
            "{source}fn system{seed}(input: Input, output: ptr<function, Output{seed}>) {{
                if {runs} {{ program{seed}(input, output); }}
            }}\n"
        );
        components += &format!(r#", "Output{seed}""#);
        systems += &format!(r#"{{ name = "system{seed}" }}, "#);
    }
    let budget = if is_faulty { FAULTY_LOOP_BUDGET } else { 1_000_000 };
    let manifest = format!(
        r#"loop_budget = {budget}
        params = {{ rows = {ROWS}, chosen = 0 }}
        kinds.{KIND} = {{ components = ["Input"{components}], count = "rows", init = "fill" }}
        systems = [{systems}]"#
    );
    Model::from_text(&manifest, &(code + &inputs()))
}

/// Gives each row a mixture of extreme, small and arbitrary numbers.
fn inputs() -> String {
    let words = EXTREME_WORDS.map(|word| format!("{word}u")).join(", ");
    let floats = EXTREME_FLOATS.map(|float| format!("{:?}f", f64::from(float))).join(", ");
    format!(
        "{INPUT}
        struct Params {{ rows: u32, chosen: u32 }}
        const WORDS = array({words});
        const FLOATS = array({floats});
        fn fill(input: ptr<function, Input>) {{
            // The count is unknown to the compiler, which would otherwise unroll this.
            for (var at = 0u; at < max(12u, params.rows >> 20u); at++) {{
                let bits = rand_u32();
                let sort = bits % 4u;
                let arbitrary = bits * 0x9e3779b1u;
                let word = array(WORDS[bits >> 28u], bits >> 29u, (bits >> 27u) - 9u, arbitrary)[sort];
                let small = f32(i32(bits)) * 0x1p-31f;
                let any_size = bitcast<f32>(arbitrary & 0xff7fffffu);
                let float = array(FLOATS[bits >> 28u], small, small * 20.0, any_size)[sort];
                switch at / 4u {{
                    case 0u: {{ input.u[at % 4u] = word; }}
                    case 1u: {{ input.i[at % 4u] = i32(word); }}
                    default: {{ input.f[at % 4u] = float; }}
                }}
            }}
        }}"
    )
}
