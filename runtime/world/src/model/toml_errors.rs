//! Says what is wrong with a manifest that does not parse.

use std::ops::Range;

use myriad_kernel::{Code, Error, Location, SourceFile};

use super::manifest::Manifest;

pub(super) fn explain(manifest: &Manifest, error: &toml::de::Error) -> Error {
    located(error, |span| manifest.locate(span))
}

/// Says what is wrong with another TOML file.
pub fn toml_error(file: &SourceFile, error: &toml::de::Error) -> Error {
    located(error, |span| file.at(span))
}

fn located(error: &toml::de::Error, locate: impl FnOnce(Range<usize>) -> Location) -> Error {
    let message = error.message().trim_end();
    // serde quotes the culprit first, and then what it expected.
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let explained = match quoted.split_first() {
        Some((key, known)) if message.starts_with("unknown field") => {
            Error::new(Code::UnknownKey, format!("there is no key `{key}` here"))
                .suggest(key, known.iter().copied())
        }
        Some((word, known)) if message.starts_with("unknown variant") => {
            Error::new(Code::Manifest, format!("`{word}` is not one of the choices here"))
                .suggest(word, known.iter().copied())
        }
        Some((&"edges", _)) if message.starts_with("missing field") => {
            Error::new(Code::Manifest, "this does not say what lies past its edges")
                .help("add `edges = \"wrap\"`, `\"clamp\"` or `\"open\"`")
        }
        Some((key, _)) if message.starts_with("missing field") => {
            Error::new(Code::Manifest, format!("the key `{key}` is missing here")).help("add it")
        }
        _ if message.ends_with("expected a sequence") => Error::new(
            Code::Manifest,
            message.replace("sequence", "list"),
        )
        .help(
            "write a list in brackets, as `[\"Energy\"]`, and start each system with `[[systems]]`",
        ),
        _ if message.contains("escape") || message.contains("unicode") => Error::new(Code::Manifest, message)
            .help("`\\` is special between double quotes: put a path between single ones, or write `/`"),
        _ => Error::new(Code::Manifest, message)
            .help("correct the TOML at the mark: text needs quotes, and a number has a digit on each side of its point"),
    };
    explained.at(error.span().map(locate)).blaming_look_alike()
}
