//! Keeps naga from computing `sin(0.3)` with the host's libm, whose last bit varies by platform,
//! and from computing with a `Fixed` as the `f64` that it takes it for.
//!
//! The first argument of each such call, and each `Fixed(..)`, is multiplied by an override, which
//! naga cannot fold and lowering erases. A `const` that depends on one becomes an `override` or a
//! `let`. The same serves for the built-ins that naga cannot fold, and so refuses on literals.

use std::collections::HashSet;
use std::ops::Range;

use super::tokens::{Token, declarations};
use crate::ir::Math;

/// The override that stands for the number one.
pub(crate) const OPAQUE_ONE: &str = "myriad_one";
/// As [`OPAQUE_ONE`], for `Fixed`.
pub(crate) const OPAQUE_FIXED_ONE: &str = "myriad_fixed_one";

/// The float built-ins that naga has no way to compute.
const UNFOLDABLE: [&str; 11] = [
    "determinant",
    "faceForward",
    "frexp",
    "ldexp",
    "mix",
    "modf",
    "quantizeToF16",
    "reflect",
    "refract",
    "smoothstep",
    "transpose",
];

/// Text that replaces a range of a file.
pub(super) struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

/// What the names in a model's files stand for, as far as their tokens show.
#[derive(Default)]
pub(super) struct Names<'a> {
    /// Everything at module scope.
    declared: HashSet<&'a str>,
    /// Only those that are constants in every scope.
    constants: HashSet<&'a str>,
    /// `Fixed`, and the types and constants that are made with it.
    fixed: HashSet<&'a str>,
    /// Those, and the constants that depend on a call that naga must not fold.
    computed: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    /// For an expression outside the files, of which only these names are known.
    pub fn declaring(declared: &'a [String]) -> Self {
        Self { declared: declared.iter().map(String::as_str).collect(), ..Self::of(&[]) }
    }

    pub fn of(files: &[Vec<Token<'a>>]) -> Self {
        let all_constants = || files.iter().flat_map(|tokens| constants(tokens));
        let all_types = || files.iter().flat_map(|tokens| types(tokens));
        let declared = files.iter().flat_map(|tokens| declarations(tokens));
        let mut names = Self {
            declared: declared.map(|name| name.text).collect(),
            constants: all_constants().map(|constant| constant[1].text).collect(),
            fixed: HashSet::from(["Fixed"]),
            computed: HashSet::from(["Fixed"]),
        };
        for variable in files.iter().flat_map(|tokens| variables(tokens)) {
            names.constants.remove(variable);
        }
        loop {
            let before = names.fixed.len() + names.computed.len();
            for declaration in all_constants().chain(all_types()) {
                if mentions(&declaration[2..], &names.fixed) {
                    names.fixed.insert(declaration[1].text);
                }
                if names.is_computed(declaration) {
                    names.computed.insert(declaration[1].text);
                }
            }
            if names.fixed.len() + names.computed.len() == before {
                return names;
            }
        }
    }

    fn is_computed(&self, declaration: &[Token]) -> bool {
        mentions(&declaration[2..], &self.computed)
            || (2..declaration.len()).any(|at| self.must_not_fold(&declaration[at..]))
    }

    /// Whether `tokens` begin with a call of a built-in that must be left to the lowering.
    fn must_not_fold(&self, tokens: &[Token]) -> bool {
        let [name, opener, rest @ ..] = tokens else { return false };
        if opener.text != "(" || self.declared.contains(name.text) {
            return false;
        }
        // `mix` also takes `Fixed`, so these are left alone unless they are seen to be constant.
        let arguments = || rest.split(|token| token.depth == opener.depth).next().unwrap_or(rest);
        Math::named(name.text).is_some()
            || UNFOLDABLE.contains(&name.text) && self.are_plain_constants(arguments())
    }

    /// Whether `tokens` name only WGSL's own functions and constants that hold no `Fixed`.
    fn are_plain_constants(&self, tokens: &[Token]) -> bool {
        let is_plain = |at: usize| {
            let name = tokens[at].text;
            let is_call = tokens.get(at + 1).is_some_and(|next| "(<>".contains(next.text));
            // `vec2<f32>(..)` counts as a call.
            // Myriad's functions that can give a `Fixed` all have an underscore.
            let is_built_in = is_call && !self.declared.contains(name) && !name.contains('_');
            !self.fixed.contains(name) && (is_built_in || self.constants.contains(name))
        };
        used_names(tokens).all(is_plain)
    }

    /// The edits for one stretch of tokens, in order.
    pub fn edits(&self, tokens: &[Token]) -> Vec<Edit> {
        let mut edits = Vec::new();
        for constant in constants(tokens).filter(|constant| self.is_computed(constant)) {
            let keyword = if constant[0].depth == 0 { "override" } else { "let" };
            edits.push(Edit { range: constant[0].range(), text: keyword.into() });
        }
        let mut enclose = |bytes: Range<usize>, opening: String| {
            edits.push(Edit { range: bytes.start..bytes.start, text: opening });
            edits.push(Edit { range: bytes.end..bytes.end, text: ")".into() });
        };
        for call in (0..tokens.len()).filter(|at| self.must_not_fold(&tokens[*at..])) {
            let end = first_argument_end(tokens, call + 1);
            if end > call + 2 {
                enclose(tokens[call + 2].start..tokens[end].start, format!("{OPAQUE_ONE}*("));
            }
        }
        for call in (0..tokens.len()).filter_map(|at| fixed_constructor(&tokens[at..])) {
            enclose(call, format!("({OPAQUE_FIXED_ONE}*"));
        }
        edits.sort_by_key(|edit| edit.range.start);
        edits
    }
}

/// Each `const` declaration, from its keyword to its semicolon.
fn constants<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let statements = tokens.split(|token| matches!(token.text, ";" | "{" | "}"));
    statements.filter(|statement| statement.len() > 2 && statement[0].text == "const")
}

/// The names of variables, values and parameters.
fn variables<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    tokens.windows(3).filter_map(|near| match [near[0].text, near[1].text, near[2].text] {
        ["let" | "var" | "override", name, _] | [">", name, ":" | "="] | ["(" | ",", name, ":"] => {
            Some(name)
        }
        _ => None,
    })
}

/// Each `struct` and `alias` declaration, from its keyword on.
fn types<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let declarations = tokens.split(|token| token.depth == 0 && matches!(token.text, ";" | "}"));
    declarations.filter(|tokens| tokens.len() > 2 && matches!(tokens[0].text, "struct" | "alias"))
}

/// The positions of the names in `tokens`, other than those of members.
fn used_names(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let is_member = |at: usize| {
        at > 0 && tokens[at - 1].text == "."
            || tokens.get(at + 1).is_some_and(|next| next.text == ":")
    };
    (0..tokens.len()).filter(move |at| tokens[*at].is_name() && !is_member(*at))
}

fn mentions(tokens: &[Token], names: &HashSet<&str>) -> bool {
    used_names(tokens).any(|at| names.contains(tokens[at].text))
}

/// The bytes of the `Fixed(..)` or `vecN<Fixed>(..)` that `tokens` begin with, if they do.
fn fixed_constructor(tokens: &[Token]) -> Option<Range<usize>> {
    let texts: [&str; 5] = std::array::from_fn(|at| tokens.get(at).map_or("", |token| token.text));
    let opener = match texts {
        ["Fixed", "(", ..] => 1,
        ["vec2" | "vec3" | "vec4", "<", "Fixed", ">", "("] => 4,
        _ => return None,
    };
    let closer = tokens[opener + 1..].iter().find(|token| token.depth == tokens[opener].depth)?;
    Some(tokens[0].start..closer.range().end)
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
