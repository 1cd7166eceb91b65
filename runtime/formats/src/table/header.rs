//! Finds the wanted columns among the names in a header.

use std::path::Path;

use myriad_kernel::{Error, Result, closest_name};

use super::excerpt;
use crate::files::faulty;

/// Which columns to read. Names match whatever their case, spaces and punctuation.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// These, in this order. There must be at least one.
    All(&'a [&'a str]),
    /// Every column that has a name. The header is the first row with one of these.
    Beside(&'a [&'a str]),
    /// As `All`, but a file that begins with numbers has no header, and just these columns.
    InOrder(&'a [&'a str]),
}

/// What is left of a name without case, spaces and punctuation.
fn gist(name: &str) -> String {
    name.chars().filter(|own| own.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The columns that a name could mean: those spelled just so, or failing that those like it.
fn matches(name: &str, header: &[String]) -> Vec<usize> {
    let find = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..header.len()).filter(|column| is_match(&header[*column])).collect()
    };
    let (exact, wanted) = (find(&|own| own == name), gist(name));
    if exact.is_empty() && !wanted.is_empty() { find(&|own| gist(own) == wanted) } else { exact }
}

impl Wanted<'_> {
    fn names(&self) -> &[&str] {
        let (Self::All(names) | Self::Beside(names) | Self::InOrder(names)) = self;
        names
    }

    /// How many of the names a row has.
    pub(super) fn score(&self, header: &[String]) -> usize {
        let gists: std::collections::HashSet<String> = header.iter().map(|own| gist(own)).collect();
        self.names().iter().filter(|name| gists.contains(&gist(name))).count()
    }

    /// The score of a row that is the header.
    pub(super) fn full_score(&self) -> usize {
        if let Self::Beside(_) = self { 1 } else { self.names().len() }
    }

    /// Where the wanted columns are.
    pub(super) fn locate(&self, path: &Path, header: &[String]) -> Result<Vec<usize>> {
        if let Self::Beside(names) = self {
            if self.score(header) == 0 {
                return Err(absent(path, &names.join("` or `"), header));
            }
            return Ok((0..header.len()).filter(|column| !header[*column].is_empty()).collect());
        }
        let locate = |name: &&str| match matches(name, header)[..] {
            [] => Err(absent(path, name, header)),
            [column] => Ok(column),
            [first, second, ..] => {
                let fault = format!("has `{name}` in columns {} and {}", first + 1, second + 1);
                Err(faulty(path, fault, "rename one of them"))
            }
        };
        self.names().iter().map(locate).collect()
    }
}

fn absent(path: &Path, name: &str, header: &[String]) -> Error {
    const MOST_LISTED: usize = 30;
    let listed: Vec<String> = header.iter().take(MOST_LISTED).map(|own| excerpt(own)).collect();
    let help = match closest_name(name, header.iter().map(String::as_str)) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None if header.is_empty() => "the file is empty".into(),
        None => format!("its header has `{}`", listed.join("`, `")),
    };
    faulty(path, format!("has no column `{name}`"), help)
}
