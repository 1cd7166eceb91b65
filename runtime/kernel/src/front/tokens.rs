//! A rough split of WGSL into tokens, for what must be known before naga parses it.

use std::ops::Range;

use crate::{Code, Error, Result, SourceFile};

/// naga recurses once per operator of a chain, so chains need a limit.
const MOST_OPERATORS_PER_STATEMENT: usize = 4096;
/// naga gives up a little deeper than this, without saying why.
const DEEPEST_BRACKET: usize = 100;

/// A word, a number or one character of punctuation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// How many brackets are open around it. A bracket is outside itself.
    pub depth: usize,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| is_word_character(c) && !c.is_ascii_digit())
    }
}

fn is_word_character(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The tokens of part of a file. Brackets must balance within it, so that no mistake there can
/// spill into the text that follows.
pub(super) fn tokenize(file: &SourceFile, range: Range<usize>) -> Result<Vec<Token<'_>>> {
    let syntax =
        |message: String, at: Range<usize>| Error::new(Code::Syntax, message).at(file.at(at));
    let mut tokens = Vec::new();
    let mut open: Vec<Token> = Vec::new();
    let mut start = range.start;
    while let Some(first) = file.text()[start..range.end].chars().next() {
        let rest = &file.text()[start..range.end];
        if rest.starts_with("//") {
            start += rest.find(is_line_break).unwrap_or(rest.len());
            continue;
        }
        if rest.starts_with("/*") {
            let unclosed = || {
                syntax("this comment never ends".into(), start..start + 2)
                    .help("close it with `*/`")
            };
            start += block_comment_length(rest).ok_or_else(unclosed)?;
            continue;
        }
        let length = match rest.find(|c| !is_word_character(c)) {
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(rest.len()),
        };
        let mut token = Token { text: &rest[..length], start, depth: open.len() };
        start += length;
        match first {
            '(' | '[' | '{' if open.len() == DEEPEST_BRACKET => {
                let message = format!("brackets nest more than {DEEPEST_BRACKET} deep here");
                let error = Error::new(Code::Limit, message).at(file.at(token.range()));
                return Err(error.help("split it with `let`, or with helper functions"));
            }
            '(' | '[' | '{' => open.push(token),
            ')' | ']' | '}' => {
                let Some(opener) = open.pop() else {
                    return Err(syntax(format!("this `{first}` closes nothing"), token.range())
                        .help("remove it, or add the bracket that it closes"));
                };
                if !matches!((opener.text, first), ("(", ')') | ("[", ']') | ("{", '}')) {
                    // A brace is rarely the one forgotten, so the other bracket is the suspect.
                    let suspect = if opener.text == "{" { token } else { opener };
                    let message = format!(
                        "this `{}` has no partner: `{}` is followed by `{first}`",
                        suspect.text, opener.text
                    );
                    return Err(syntax(message, suspect.range()).help("balance the brackets"));
                }
                token.depth = open.len();
            }
            _ if first.is_whitespace() => continue,
            _ => {}
        }
        tokens.push(token);
    }
    if let Some(opener) = open.pop() {
        return Err(syntax(format!("this `{}` is never closed", opener.text), opener.range())
            .help("balance the brackets"));
    }
    limit_operators(file, &tokens)?;
    Ok(tokens)
}

/// Block comments nest in WGSL.
fn block_comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match text.as_bytes().get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

fn limit_operators(file: &SourceFile, tokens: &[Token]) -> Result<()> {
    let mut operators = 0;
    for pair in tokens.windows(2) {
        let (before, token) = (pair[0], pair[1]);
        let in_literal = before.text == ","
            || before.text.starts_with(|c: char| c.is_ascii_digit()) && token.text == ".";
        match token.text {
            ";" | "{" | "}" => operators = 0,
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "." | "[" | "!" | "~"
                if !in_literal =>
            {
                operators += 1
            }
            _ => {}
        }
        if operators > MOST_OPERATORS_PER_STATEMENT {
            let message =
                format!("this statement has more than {MOST_OPERATORS_PER_STATEMENT} operators");
            return Err(Error::new(Code::Limit, message)
                .at(file.at(token.range()))
                .help("split it with `let`"));
        }
    }
    Ok(())
}

/// The names that a file declares at module scope.
pub(super) fn declarations<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let starts = tokens.iter().enumerate().filter(|(_, token)| {
        token.depth == 0
            && matches!(token.text, "fn" | "struct" | "const" | "alias" | "override" | "var")
    });
    starts
        .filter_map(|(at, _)| {
            let rest = &tokens[at + 1..];
            let has_space = rest.first()?.text == "<";
            let name =
                if has_space { rest.iter().position(|token| token.text == ">")? + 1 } else { 0 };
            rest.get(name).copied().filter(Token::is_name)
        })
        .collect()
}

/// The names of a struct's fields, if the file declares it.
pub(super) fn fields<'a>(tokens: &[Token<'a>], name: &str) -> impl Iterator<Item = &'a str> {
    let head = tokens.windows(2).position(|pair| (pair[0].text, pair[1].text) == ("struct", name));
    let body = head.and_then(|head| tokens.get(head + 3..)).unwrap_or_default();
    let pairs = body.windows(2).take_while(|pair| pair[0].depth > 0);
    pairs.filter(|pair| pair[1].text == ":").map(|pair| pair[0].text)
}
