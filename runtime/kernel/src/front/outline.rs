//! The declarations of some WGSL, and which use which.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::{Token, declarations, tokenize};
use crate::{Result, SourceFile};

/// A function, struct, constant, alias or variable at module scope.
#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its text, with one space in place of each comment or gap.
    pub text: String,
    /// The other declarations that it names. A local name that hides one counts too.
    pub uses: BTreeSet<&'a str>,
}

/// The declarations of some files, in order.
pub fn outline(files: &[SourceFile]) -> Result<Vec<Declaration<'_>>> {
    let tokens = files.iter().map(|file| tokenize(file, 0..file.text().len()));
    let tokens = tokens.collect::<Result<Vec<_>>>()?;
    let ends = |token: &Token| token.depth == 0 && matches!(token.text, ";" | "}");
    let each = tokens.iter().flat_map(|tokens| tokens.split_inclusive(ends));
    let named = Vec::from_iter(each.filter_map(|own| Some((declarations(own).first()?.text, own))));
    let is_function =
        |own: &[Token]| own.iter().any(|token| token.depth == 0 && token.text == "fn");
    let known = BTreeMap::from_iter(named.iter().map(|(name, own)| (*name, is_function(own))));
    let mut all = Vec::new();
    for (name, own) in named {
        let mut text = own[0].text.to_owned();
        for pair in own.windows(2) {
            text.extend((pair[0].range().end < pair[1].start).then_some(' '));
            text += pair[1].text;
        }
        let uses = own.windows(3).filter_map(|near| {
            let [before, used, after] = [0, 1, 2].map(|at| near[at].text);
            // A field is no use, and neither is a function's name on a variable.
            let is_use = if *known.get(used)? {
                after == "("
            } else {
                after != ":" || !text.starts_with("struct ")
            };
            (is_use && before != "." && used != name).then_some(used)
        });
        all.push(Declaration { name, uses: uses.collect(), text });
    }
    Ok(all)
}
