//! The one error type of the runtime: a stable code, a message, a place and a remedy.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};

/// A result whose error is Myriad's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! codes {
    ($($variant:ident = $text:literal: $meaning:literal,)*) => {
        /// What kind of thing went wrong. The text of a code never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            /// The code as it is printed, such as `E_SYSTEM_ORDER`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Code::$variant => $text,)*
                }
            }
        }
    };
}

codes! {
    Usage = "E_USAGE": "An option has a value that cannot be used.",
    Io = "E_IO": "A file could not be read or written.",
    ModelNotFound = "E_MODEL_NOT_FOUND": "The name is neither a bundled model nor a model's folder.",
    Manifest = "E_MANIFEST": "`model.toml` is malformed.",
    UnknownKey = "E_UNKNOWN_KEY": "`model.toml` has a key that means nothing.",
    Recipe = "E_RECIPE": "A recipe has mistakes, each of which has a code of its own.",
    Syntax = "E_WGSL_SYNTAX": "The WGSL does not parse.",
    Type = "E_WGSL_TYPE": "The WGSL does not type-check.",
    ReservedWord = "E_RESERVED_WORD": "A name is one that WGSL or Myriad reserves.",
    UnknownName = "E_UNKNOWN_NAME": "A name is not declared.",
    DuplicateName = "E_DUPLICATE_NAME": "Two things have one name.",
    UnknownComponent = "E_UNKNOWN_COMPONENT": "A component is not declared.",
    Parameter = "E_PARAMETER": "A parameter is unknown, missing or has an unusable value.",
    Input = "E_INPUT": "A data file cannot be used as it is.",
    Unsupported = "E_UNSUPPORTED": "The WGSL uses something that has no meaning in a system.",
    TinyFloat = "E_TINY_FLOAT": "A float is too small for the strict profile.",
    Signature = "E_SYSTEM_SIGNATURE": "A function cannot be a system, or matches nothing.",
    SystemOrder = "E_SYSTEM_ORDER": "The systems cannot be put in order.",
    SystemAccess = "E_SYSTEM_ACCESS": "A system touches something that it may not.",
    StreamCollision = "E_STREAM_COLLISION": "Two random streams have one hash.",
    Limit = "E_LIMIT": "Something is past a stated limit of size or nesting.",
    MemoryLimit = "E_MEMORY_LIMIT": "The run needs more memory than it may take.",
    NonFinite = "E_NON_FINITE": "A system stored a NaN or an infinity.",
    IndexRange = "E_INDEX_RANGE": "A computed index was out of range.",
    LoopBudget = "E_LOOP_BUDGET": "A system looped past its budget.",
    Argument = "E_ARGUMENT": "A built-in function got an argument outside its domain.",
    StaleEntity = "E_STALE_ENTITY": "A system read through an id that is dead, or that lacks the component.",
    MissingComponent = "E_MISSING_COMPONENT": "An entity or the world lacks a component that was asked for.",
    InvalidValue = "E_INVALID_VALUE": "A value is outside its declared range, or a validator refused it.",
    SystemFailed = "E_SYSTEM_FAILED": "A Rust system, hook or observer failed or panicked.",
    Overflow = "E_OVERFLOW": "A total or a counter does not fit its type.",
    Snapshot = "E_SNAPSHOT": "A file is not a snapshot, is damaged, or holds no possible world.",
    SnapshotFormat = "E_SNAPSHOT_FORMAT": "A snapshot is in a newer format than this release reads.",
    Migration = "E_MIGRATION": "A snapshot cannot be brought to another version of its model.",
    LedgerMalformed = "E_LEDGER_MALFORMED": "A proposal, a name or a receipt is not well formed.",
    LedgerUnbound = "E_LEDGER_UNBOUND": "A transaction was signed for other effects, or another ledger.",
    LedgerReplay = "E_LEDGER_REPLAY": "A transaction has been committed before.",
    LedgerKeyReused = "E_LEDGER_KEY_REUSED": "An idempotency key has served another transaction.",
    LedgerParent = "E_LEDGER_PARENT": "A causal parent has not been committed.",
    LedgerCapability = "E_LEDGER_CAPABILITY": "An actor lacks a right.",
    LedgerFence = "E_LEDGER_FENCE": "A fencing token is stale, or another actor's.",
    LedgerResource = "E_LEDGER_RESOURCE": "A resource is minted twice, or spent without being minted.",
    LedgerDoubleSpend = "E_LEDGER_DOUBLE_SPEND": "A resource is spent twice.",
    LedgerConflict = "E_LEDGER_CONFLICT": "Effects contradict the facts, or one another.",
    LedgerRollback = "E_LEDGER_ROLLBACK": "A rollback does not lead to an earlier root.",
    LedgerReceipt = "E_LEDGER_RECEIPT": "A receipt is not one that this ledger issued.",
    LedgerCancelled = "E_LEDGER_CANCELLED": "The caller stopped a commit.",
    Different = "E_DIFFERENT": "Two snapshots differ.",
    Interrupted = "E_INTERRUPTED": "A signal stopped the run early.",
    NoGpu = "E_NO_GPU": "No usable GPU adapter was found.",
    Device = "E_DEVICE": "The GPU or its driver failed.",
    DeviceMemory = "E_DEVICE_MEMORY": "The GPU cannot hold the worlds.",
    DriverLoopLimit = "E_DRIVER_LOOP_LIMIT": "The driver ended a loop early.",
    SelfTest = "E_SELF_TEST": "A device does not give the strict profile's results.",
    Disagreement = "E_PARITY": "Two executors disagree.",
    Incomplete = "E_INCOMPLETE": "A sweep has runs that are missing, or that failed.",
    Verify = "E_VERIFY": "A run could not be repeated with the same result.",
    Journal = "E_JOURNAL": "A journal is malformed, or the snapshot that it began from has changed.",
    NoDisplay = "E_NO_DISPLAY": "No window can be opened.",
    Slurm = "E_SLURM": "Slurm did not take a job.",
    Compiler = "E_COMPILER": "`rustc` could not build the CPU kernels.",
    Internal = "E_INTERNAL": "The runtime caught itself in a mistake.",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A file that the user wrote. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct SourceFile(Arc<NamedSource<String>>);

impl SourceFile {
    /// Wraps a file's text. A byte-order mark is not part of the text.
    pub fn new(name: impl AsRef<str>, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Self(Arc::new(NamedSource::new(name, text.to_owned())))
    }

    /// The name that errors show.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        self.0.inner()
    }

    /// The place of a range of bytes in this file.
    pub fn at(&self, range: Range<usize>) -> Location {
        let start = self.text().floor_char_boundary(range.start);
        let end = self.text().ceil_char_boundary(range.end.max(start));
        Location { file: self.clone(), range: start..end }
    }
}

/// A stretch of a file that the user wrote.
#[derive(Clone, Debug)]
pub struct Location {
    /// The file.
    pub file: SourceFile,
    /// The bytes within it.
    pub range: Range<usize>,
}

impl Location {
    /// The line on which the stretch starts, from 1.
    pub fn line(&self) -> usize {
        self.file.text()[..self.range.start].matches('\n').count() + 1
    }

    /// The text of the stretch.
    pub fn text(&self) -> &str {
        &self.file.text()[self.range.clone()]
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.name(), self.line())
    }
}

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
