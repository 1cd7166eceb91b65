//! Places in users' files.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use miette::NamedSource;

/// A file that the user wrote. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct SourceFile(pub(crate) Arc<NamedSource<String>>);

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
