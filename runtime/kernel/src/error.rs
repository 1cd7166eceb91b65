//! The one error type of the runtime: a stable code, a message, a place and a remedy.

use std::fmt;

use miette::{Diagnostic, LabeledSpan, SourceCode};

use crate::{Code, Location};

/// A result whose error is Myriad's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Anything that can go wrong in Myriad.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    code: Code,
    message: String,
    help: Option<String>,
    location: Option<Location>,
}

impl Error {
    /// An error that says what is wrong.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Details { code, message: message.into(), help: None, location: None }))
    }

    /// A broken promise inside the runtime.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(Code::Internal, message)
            .help("this is a fault in Myriad: please report it, with the model")
    }

    /// Says what to do about it.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Points into the user's file.
    pub fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        self.0.location = location.into();
        self
    }

    /// Where a text would not parse at a character that only looks like the right one, as in text
    /// pasted from a web page, makes that the remedy.
    pub fn blaming_look_alike(self) -> Self {
        let Some(Location { file, range }) = self.location() else { return self };
        let (before, after) = file.text().split_at(range.start);
        let around = after.chars().take(1).chain(before.chars().next_back());
        let remedy = around.into_iter().find_map(|character| match character {
            '\r' if !after.starts_with('\n') && !after.starts_with("\r\n") => Some("this line ends in a lone carriage return: save the file with LF or CRLF line endings".into()),
            _ if character.is_ascii() || character.is_alphanumeric() => None,
            _ if character.is_whitespace() => Some(format!("U+{:04X} here only looks like a space: type a plain one", u32::from(character))),
            _ => Some(format!("`{character}` here is U+{:04X}, not the plain character: type it again", u32::from(character))),
        });
        remedy.into_iter().fold(self, Self::help)
    }

    /// Says when or where it happened, ahead of the message.
    pub fn prefixed(mut self, context: &str) -> Self {
        self.0.message.insert_str(0, context);
        self
    }

    /// Suggests the known name that is closest to `name`, or else lists the known names.
    pub fn suggest<'a>(self, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<&str> = known.into_iter().collect();
        match closest_name(name, known.iter().copied()) {
            Some(closest) => self.help(format!("did you mean `{closest}`?")),
            None if known.is_empty() => self.help("the model declares none"),
            None => self.help(format!("the choices are `{}`", known.join("`, `"))),
        }
    }

    /// The stable code.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do about it.
    pub fn remedy(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Where in the user's files it is.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }
}

/// The known name that `name` is most likely a misspelling of.
pub fn closest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = name.to_lowercase();
    known
        .into_iter()
        .filter(|candidate| *candidate != name)
        .map(|candidate| {
            (strsim::damerau_levenshtein(&lower, &candidate.to_lowercase()), candidate)
        })
        .filter(|(distance, _)| *distance <= (name.len() + 1) / 3)
        .min()
        .map(|(_, candidate)| candidate)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

/// `unwrap` and `main` print this form, so it holds everything.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())?;
        if let Some(location) = self.location() {
            write!(f, " (at {location})")?;
        }
        self.remedy().map_or(Ok(()), |remedy| write!(f, "; help: {remedy}"))
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn code<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(self.0.code))
    }

    fn help<'a>(&'a self) -> Option<Box<dyn fmt::Display + 'a>> {
        Some(Box::new(self.remedy()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&*self.location()?.file.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::underline(self.location()?.range.clone());
        Some(Box::new(std::iter::once(label)))
    }
}
