//! What is wrong with a recipe, in an order that does not depend on how it was written.

use std::fmt;
use std::ops::{Deref, Range};

/// The most choices that a remedy lists.
const MOST_CHOICES: usize = 20;

myriad_codes::codes! {
    /// What kind of thing is wrong. Codes sort as their texts do.
    Code;

    Adapter = "E_RECIPE_ADAPTER": "The adapter cannot compile a node, or link the plan.",
    Arity = "E_RECIPE_ARITY": "An input has too few or too many edges.",
    Audience = "E_RECIPE_AUDIENCE": "A node needs another that its audience may not see.",
    Cancelled = "E_RECIPE_CANCELLED": "The compile was cancelled.",
    Constraint = "E_RECIPE_CONSTRAINT": "A constraint does not hold.",
    Cycle = "E_RECIPE_CYCLE": "A node depends on itself.",
    Duplicate = "E_RECIPE_DUPLICATE": "A name or an edge is there twice.",
    Limit = "E_RECIPE_LIMIT": "Something is past a stated limit.",
    Missing = "E_RECIPE_MISSING": "A key that has no default is missing.",
    Name = "E_RECIPE_NAME": "A name is malformed.",
    Range = "E_RECIPE_RANGE": "A value is outside its range or its choices.",
    Schema = "E_RECIPE_SCHEMA": "The recipe is for another registry, or another version.",
    Syntax = "E_RECIPE_SYNTAX": "The file is not TOML.",
    Type = "E_RECIPE_TYPE": "A value or a port has the wrong type.",
    UnknownKey = "E_RECIPE_UNKNOWN_KEY": "A key means nothing.",
    UnknownName = "E_RECIPE_UNKNOWN_NAME": "There is no such kind, node, port or parameter.",
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The stable code.
    pub code: Code,
    /// The keys that lead to it in a recipe's file, such as `nodes.wind.drag`.
    pub path: String,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
    /// Its bytes in the file, if there is one.
    pub span: Option<Range<usize>>,
}

impl Diagnostic {
    /// Says what is wrong, and where.
    pub fn new(code: Code, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code, path: path.into(), message: message.into(), help: String::new(), span: None }
    }

    /// Says what to do about it.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = help.into();
        self
    }

    /// Suggests the known name that is closest to `name`, or else lists the known names.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        let (lower, reach) = (name.to_lowercase(), (name.len() + 1) / 3);
        let closest = (known.iter())
            .filter(|known| known.len().abs_diff(name.len()) <= reach)
            .map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known))
            .filter(|(distance, _)| *distance <= reach)
            .min();
        match closest {
            Some((_, closest)) => self.help(format!("did you mean `{closest}`?")),
            None if known.is_empty() => self.help("there are none to choose from: remove it"),
            None if known.len() > MOST_CHOICES => self.help("check its spelling"),
            None => self.help(format!("the choices are `{}`", known.join("`, `"))),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.code)?;
        if !self.path.is_empty() {
            write!(f, " at {}", self.path)?;
        }
        write!(f, ": {}", self.message)?;
        if self.help.is_empty() { Ok(()) } else { write!(f, "; {}", self.help) }
    }
}

/// One [`Diagnostic`] or more, sorted by code and then by path.
#[derive(Clone, PartialEq, Eq)]
pub struct Diagnostics(pub(crate) Vec<Diagnostic>);

impl Diagnostics {
    /// Fails if anything has been found.
    pub fn refuse(mut found: Vec<Diagnostic>) -> Result<(), Self> {
        found.sort_by(|a, b| (a.code, &a.path, &a.message).cmp(&(b.code, &b.path, &b.message)));
        found.dedup();
        if found.is_empty() { Ok(()) } else { Err(Self(found)) }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

/// `unwrap` and `main` print this form.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostics {}
