//! Spells as one loop the writes that put a wide gather into a local array, as `var genome =
//! Genome_of(mate)` does. One by one, each word would be copied to the stack twice on its way.

use myriad_kernel::ir::{Op, Value};

use super::function::Function;
use super::wide::LEAST_COLUMNS;

/// A write of a gathered word to a known element.
#[derive(Clone, Copy, PartialEq)]
struct Landing<'a> {
    guard: Value,
    array: u32,
    element: usize,
    /// The array that holds the gathered words, and this one's place in it.
    from: (&'a str, usize),
    /// A condition, and what is written instead where that does not hold.
    unless: Option<(Value, Value)>,
}

impl Function<'_> {
    /// The statements of some instructions that have no special loop.
    pub fn plain_statements(&mut self, values: &[Value], least_skipped: u32) -> String {
        let kernel = self.kernel;
        let is_write = |value: &Value| matches!(kernel[*value].op, Op::WriteLocal { .. });
        let (mut code, mut spelled, mut end, mut depth) = (String::new(), 0, 0, 0);
        let print = |this: &mut Self, values: &[Value]| {
            this.printer.values(values, least_skipped, &mut |inst| this.spell(inst))
        };
        for writes in values.chunk_by(|a, b| is_write(a) && is_write(b)) {
            end += writes.len();
            depth += i32::from(kernel[writes[0]].op == Op::Loop);
            depth -= i32::from(matches!(kernel[writes[0]].op, Op::Repeat { .. }));
            if writes.len() >= LEAST_COLUMNS && depth == 0 && self.swept.is_empty() {
                code += &print(self, &values[spelled..end - writes.len()]);
                code += &self.landed(writes).unwrap_or_else(|| print(self, writes));
                spelled = end;
            }
        }
        code + &print(self, &values[spelled..])
    }

    fn landed(&self, writes: &[Value]) -> Option<String> {
        let first = self.landing(writes[0])?;
        let Landing { guard, array, element, from: (words, at), unless } = first;
        let choice =
            unless.map_or("mask(true), splat(0)".into(), |(holds, no)| format!("{holds}, {no}"));
        let is_next = |(step, write): (usize, &Value)| {
            self.landing(*write)
                == Some(Landing { element: element + step, from: (words, at + step), ..first })
        };
        let (end, lanes) = (element + writes.len(), format!("both({guard}, live)"));
        let fits = end <= self.kernel.arrays[array as usize] as usize;
        (fits && writes.iter().enumerate().all(is_next)).then(|| {
            format!("land(&mut a{array}[{element}..{end}], &{words}[{at}..], {choice}, {lanes});\n")
        })
    }

    fn landing(&self, write: Value) -> Option<Landing<'_>> {
        let (kernel, guard) = (self.kernel, self.kernel[write].guard);
        let Op::WriteLocal { array, index, value } = kernel[write].op else { return None };
        let Op::Word(element) = kernel[index].op else { return None };
        let (gather, unless) = match kernel[value].op {
            // A branch lies between the condition and its use, so it is declared outside any.
            Op::Select { condition, yes, no }
                if kernel[no].uniform
                    && condition < yes
                    && kernel[yes].guard != kernel[value].guard =>
            {
                (yes, Some((condition, no)))
            }
            _ => (value, None),
        };
        let from = self.wide.place_of(&kernel[gather])?;
        Some(Landing { guard, array, element: element as usize, from, unless })
    }
}
