//! Lets the WGSL of several plugins declare the same structs.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tokens::{Token, tokenize};
use crate::{Result, SourceFile};

/// Blanks each struct that an earlier file declares word for word, and joins the members of all
/// that are named `joined` in a file of their own. Every byte stays where it was.
pub fn share_structs(files: &[SourceFile], joined: &str) -> Result<Vec<SourceFile>> {
    let tokens = files.iter().map(|file| tokenize(file, 0..file.text().len()));
    let tokens = tokens.collect::<Result<Vec<_>>>()?;
    let named = |declaration: &&[Token]| declaration[1].text == joined;
    let must_join = tokens.iter().flat_map(|tokens| structs(tokens)).filter(named).count() > 1;
    let (mut seen, mut members, mut shared) = (BTreeMap::new(), String::new(), Vec::new());
    for (file, tokens) in files.iter().zip(&tokens) {
        let mut text = file.text().to_owned();
        for declaration in structs(tokens) {
            let words: Vec<&str> = declaration.iter().map(|token| token.text).collect();
            let body = &words[3..words.len() - 1];
            let body = body.strip_suffix(&[","]).unwrap_or(body).to_vec();
            let is_joined = must_join && named(&declaration);
            if is_joined {
                members += &format!("    {},\n", body.concat());
            }
            if is_joined || seen.get(words[1]) == Some(&body) {
                blank(&mut text, declaration[0].start..declaration[words.len() - 1].range().end);
            }
            seen.entry(words[1]).or_insert(body);
        }
        shared.push(SourceFile::new(file.name(), &text));
    }
    let whole = format!("struct {joined} {{\n{members}}}\n");
    shared
        .extend(must_join.then(|| SourceFile::new(format!("the {joined} of all plugins"), &whole)));
    Ok(shared)
}

/// The tokens of each struct, from its keyword to its closing brace.
fn structs<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let starts =
        (0..tokens.len()).filter(|at| tokens[*at].text == "struct" && tokens[*at].depth == 0);
    starts.filter_map(|start| {
        let rest =
            tokens.get(start..).filter(|rest| rest.get(2).is_some_and(|open| open.text == "{"))?;
        Some(&rest[..=rest.iter().position(|token| token.text == "}")?])
    })
}

fn blank(text: &mut String, range: Range<usize>) {
    let spaces: String =
        text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &spaces);
}
