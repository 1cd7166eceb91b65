//! Keeps naga from computing `sin(0.3)` with the host's libm, whose last bit varies by platform.
//!
//! The first argument of each such call is multiplied by an override, which naga cannot fold and
//! lowering erases. A `const` that depends on such a call becomes an `override` or a `let`.

use std::collections::HashSet;
use std::ops::Range;

use super::tokens::Token;
use crate::ir::Math;

/// The override that stands for the number one.
pub(crate) const OPAQUE_ONE: &str = "myriad_one";

/// Text that replaces a range of a file.
pub(super) struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// Whether `tokens[at]` calls a maths built-in that the model has not replaced with its own.
fn calls_math(tokens: &[Token], at: usize, declared: &dyn Fn(&str) -> bool) -> bool {
    let name = tokens[at].text;
    let called = tokens.get(at + 1).is_some_and(|next| next.text == "(");
    called && Math::named(name).is_some() && !declared(name)
}

/// Each `const` declaration, from its keyword to its semicolon.
fn constants<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let statements = tokens.split(|token| matches!(token.text, ";" | "{" | "}"));
    statements.filter(|statement| statement.len() > 2 && statement[0].text == "const")
}

/// The names of the constants that depend on a maths built-in, across all files.
pub(super) fn computed_constants<'a>(
    files: &[Vec<Token<'a>>],
    declared: &dyn Fn(&str) -> bool,
) -> HashSet<&'a str> {
    let mut computed = HashSet::new();
    loop {
        let before = computed.len();
        for constant in files.iter().flat_map(|tokens| constants(tokens)) {
            if is_computed(constant, &computed, declared) {
                computed.insert(constant[1].text);
            }
        }
        if computed.len() == before {
            return computed;
        }
    }
}

fn is_computed(
    constant: &[Token],
    computed: &HashSet<&str>,
    declared: &dyn Fn(&str) -> bool,
) -> bool {
    (2..constant.len())
        .any(|at| computed.contains(constant[at].text) || calls_math(constant, at, declared))
}

/// The edits for one stretch of tokens, in order.
pub(super) fn edits(
    tokens: &[Token],
    computed: &HashSet<&str>,
    declared: &dyn Fn(&str) -> bool,
) -> Vec<Edit> {
    let mut edits = Vec::new();
    for constant in constants(tokens).filter(|constant| is_computed(constant, computed, declared)) {
        let keyword = if constant[0].depth == 0 { "override" } else { "let" };
        edits.push(Edit { range: constant[0].range(), text: keyword.into() });
    }
    for call in (0..tokens.len()).filter(|at| calls_math(tokens, *at, declared)) {
        let end = first_argument_end(tokens, call + 1);
        if end > call + 2 {
            let (first, end) = (tokens[call + 2].start, tokens[end].start);
            edits.push(Edit { range: first..first, text: format!("{OPAQUE_ONE}*(") });
            edits.push(Edit { range: end..end, text: ")".into() });
        }
    }
    edits.sort_by_key(|edit| edit.range.start);
    edits
}

/// The comma or bracket that ends the first argument. The comma of `array<T, N>` does not.
fn first_argument_end(tokens: &[Token], opener: usize) -> usize {
    let depth = tokens[opener].depth;
    let mut in_template = false;
    (opener + 1..tokens.len())
        .find(|at| {
            let (before, token) = (tokens[at - 1], tokens[*at]);
            match (before.text, token.text) {
                ("array", "<") => in_template = true,
                (">", "(") => in_template = false,
                _ => {}
            }
            token.depth == depth || (token.text == "," && token.depth == depth + 1 && !in_template)
        })
        .expect("brackets are balanced")
}
