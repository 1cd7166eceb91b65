//! The one text that naga parses: the user's files, then declarations that the runtime adds,
//! with a map from every byte back to something that the user wrote.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::constants::{Names, OPAQUE_FIXED_ONE, OPAQUE_ONE};
use super::tokens::{Token, declarations, fields, tokenize};
use crate::{Code, Error, Location, Result, SourceFile};

/// The most WGSL that a model may hold.
const MOST_BYTES: usize = 1 << 20;

/// `Entity` and `Fixed` borrow naga's 64-bit scalars, so that operators type-check on them.
const BORROWED_TYPES: [(&str, &str); 2] = [("Entity", "u64"), ("Fixed", "f64")];

/// A model's WGSL, being put together.
pub struct Source {
    text: String,
    pieces: Vec<Piece>,
    declared: BTreeMap<String, Location>,
    structs: HashSet<String>,
    /// The fields of `struct Params`.
    parameters: HashSet<String>,
    /// The names that follow a dot.
    members: HashSet<String>,
    mentioned: BTreeMap<String, Location>,
    /// The functions whose bodies the runtime supplies.
    builtins: HashSet<String>,
    /// Every name that the runtime would have supplied, for suggestions.
    offered: Vec<String>,
}

/// A stretch of the text, up to the start of the next.
struct Piece {
    start: usize,
    from: Provenance,
}

enum Provenance {
    /// Copied byte for byte from here.
    Copied(Location),
    /// Written by the runtime because of this.
    Generated(Option<Location>),
}

impl Source {
    /// Starts from the user's files.
    pub fn new(files: &[SourceFile]) -> Result<Self> {
        let mut source = Self {
            text: String::new(),
            pieces: Vec::new(),
            declared: BTreeMap::new(),
            structs: HashSet::new(),
            parameters: HashSet::new(),
            members: HashSet::new(),
            mentioned: BTreeMap::new(),
            builtins: HashSet::new(),
            offered: Vec::new(),
        };
        let bytes: usize = files.iter().map(|file| file.text().len()).sum();
        if bytes > MOST_BYTES {
            let message =
                format!("the model has {bytes} bytes of WGSL, and the limit is {MOST_BYTES}");
            return Err(Error::new(Code::Limit, message).help("move bulk data out of the code"));
        }
        let whole = |file: &SourceFile| file.at(0..file.text().len());
        let tokens = files
            .iter()
            .map(|file| tokenize(file, whole(file).range))
            .collect::<Result<Vec<_>>>()?;
        for (file, tokens) in files.iter().zip(&tokens) {
            source.declare(file, tokens)?;
        }
        let names = Names::of(&tokens);
        for (file, tokens) in files.iter().zip(&tokens) {
            source.copy(whole(file), tokens, &names)?;
            source.generate("\n", file.at(file.text().len()..file.text().len()));
        }
        source.generate(&format!("override {OPAQUE_ONE}: f32 = 1.0;\n"), None);
        source.generate(&format!("override {OPAQUE_FIXED_ONE}: f64 = 1.0;\n"), None);
        for (name, borrowed) in BORROWED_TYPES {
            source.provide(name, &format!("alias {name} = {borrowed};"))?;
        }
        Ok(source)
    }

    fn declare(&mut self, file: &SourceFile, tokens: &[Token]) -> Result<()> {
        if let Some(last) = tokens.last().filter(|last| !matches!(last.text, ";" | "}")) {
            let error = Error::new(Code::Syntax, "the file ends in the middle of a declaration");
            return Err(error.at(file.at(last.range())).help("finish it, with a `;` or a body"));
        }
        let structs = tokens.windows(2).filter(|pair| pair[0].text == "struct");
        self.structs.extend(structs.map(|pair| pair[1].text.to_owned()));
        self.parameters.extend(fields(tokens, "Params").map(str::to_owned));
        for name in declarations(tokens) {
            let here = file.at(name.range());
            if let Some(first) = self.declared.insert(name.text.to_owned(), here.clone()) {
                let message = format!("`{}` is already declared at {first}", name.text);
                return Err(Error::new(Code::DuplicateName, message)
                    .at(here)
                    .help("rename one of them"));
            }
        }
        Ok(())
    }

    fn copy(&mut self, from: Location, tokens: &[Token], names: &Names) -> Result<()> {
        let file = &from.file;
        for (at, token) in tokens.iter().enumerate() {
            refuse_reserved(file, token)?;
            let is_member = at > 0 && tokens[at - 1].text == ".";
            if is_member {
                self.members.insert(token.text.to_owned());
            }
            if token.is_name() && !is_member && !self.mentioned.contains_key(token.text) {
                self.mentioned.insert(token.text.to_owned(), file.at(token.range()));
            }
        }
        let mut next = from.range.start;
        for edit in names.edits(tokens) {
            self.copy_bytes(file, next..edit.range.start);
            self.generate(&edit.text, file.at(edit.range.clone()));
            next = edit.range.end;
        }
        self.copy_bytes(file, next..from.range.end);
        Ok(())
    }

    fn copy_bytes(&mut self, file: &SourceFile, range: Range<usize>) {
        self.pieces.push(Piece {
            start: self.text.len(),
            from: Provenance::Copied(file.at(range.clone())),
        });
        self.text.push_str(&file.text()[range]);
    }

    /// Appends text of the runtime's own. An error in it points at `cause`.
    pub fn generate(&mut self, text: &str, cause: impl Into<Option<Location>>) {
        self.pieces
            .push(Piece { start: self.text.len(), from: Provenance::Generated(cause.into()) });
        self.text.push_str(text);
    }

    /// Appends an expression that the user wrote outside a WGSL file.
    /// It cannot end the statement that it is put into.
    pub fn expression(&mut self, from: &Location) -> Result<()> {
        let tokens = tokenize(&from.file, from.range.clone())?;
        if let Some(stray) = tokens.iter().find(|token| matches!(token.text, ";" | "{" | "\\")) {
            let error = Error::new(
                Code::Syntax,
                format!("`{}` cannot be part of an expression", stray.text),
            );
            return Err(error.at(from.file.at(stray.range())).help("write one WGSL expression"));
        }
        let declared: Vec<String> = self.declared.keys().cloned().collect();
        self.copy(from.clone(), &tokens, &Names::declaring(&declared))?;
        self.generate("\n", from.clone());
        Ok(())
    }

    /// The names in an expression that the user wrote outside a WGSL file.
    pub fn names_in(expression: &Location) -> Result<Vec<&str>> {
        let tokens = tokenize(&expression.file, expression.range.clone())?;
        Ok(tokens.iter().filter(|token| token.is_name()).map(|token| token.text).collect())
    }

    /// Whether the user's files declare this name at module scope.
    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains_key(name)
    }

    /// Whether the user's files declare a struct of this name.
    pub fn declares_struct(&self, name: &str) -> bool {
        self.structs.contains(name)
    }

    /// Where the user's files declare this name at module scope.
    pub fn declaration(&self, name: &str) -> Option<&Location> {
        self.declared.get(name)
    }

    /// The names that the user's files declare at module scope.
    pub fn declarations(&self) -> impl Iterator<Item = &str> {
        self.declared.keys().map(String::as_str)
    }

    /// The names that the user's code holds, other than those of fields.
    pub fn mentions(&self) -> impl Iterator<Item = &str> {
        self.mentioned.keys().map(String::as_str)
    }

    /// Whether the user's code holds this name after a dot.
    pub fn mentions_member(&self, name: &str) -> bool {
        self.members.contains(name)
    }

    /// Where the user's code first holds this name.
    pub fn mention(&self, name: &str) -> Option<&Location> {
        self.mentioned.get(name)
    }

    /// Adds a declaration that the runtime cannot do without, so the user may not take its name.
    pub fn provide(&mut self, name: &str, declaration: &str) -> Result<()> {
        if let Some(own) = self.declared.get(name) {
            let error = Error::new(Code::ReservedWord, format!("Myriad already declares `{name}`"));
            return Err(error.at(own.clone()).help("choose another name"));
        }
        self.offered.push(name.to_owned());
        self.generate(&format!("{declaration}\n"), self.mention(name).cloned());
        Ok(())
    }

    /// Offers a built-in function. It is declared only if the user's code names it and has no
    /// declaration of that name, so a new built-in never breaks a model.
    pub fn offer(&mut self, name: &str, parameters: &[String], result: Option<&str>) {
        self.offered.push(name.to_owned());
        let Some(mention) = self.mention(name).cloned() else { return };
        if self.declares(name) || !self.builtins.insert(name.to_owned()) {
            return;
        }
        let parameters: Vec<String> =
            parameters.iter().enumerate().map(|(at, ty)| format!("myriad_{at}: {ty}")).collect();
        let body = result.map_or("{}".into(), |ty| format!("-> {ty} {{ return {ty}(); }}"));
        self.generate(&format!("fn {name}({}) {body}\n", parameters.join(", ")), mention);
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn is_builtin(&self, name: &str) -> bool {
        self.builtins.contains(name)
    }

    /// Whether `struct Params` has a field of this name.
    pub(super) fn has_parameter(&self, name: &str) -> bool {
        self.parameters.contains(name)
    }

    pub(super) fn offered(&self) -> impl Iterator<Item = &str> {
        self.offered.iter().map(String::as_str)
    }

    /// The user's text behind a span of the whole.
    pub(crate) fn locate(&self, span: naga::Span) -> Option<Location> {
        let range = span.to_range()?;
        let first = self.locate_byte(range.start)?;
        let last = self.locate_byte(range.end.saturating_sub(1).max(range.start));
        let last = last.filter(|last| last.file.name() == first.file.name());
        Some(first.file.at(first.range.start..last.map_or(first.range.end, |last| last.range.end)))
    }

    fn locate_byte(&self, byte: usize) -> Option<Location> {
        let piece = &self.pieces[self.pieces.partition_point(|piece| piece.start <= byte) - 1];
        match &piece.from {
            Provenance::Copied(from) => {
                let start = from.range.start + (byte - piece.start);
                Some(from.file.at(start..start + 1))
            }
            Provenance::Generated(cause) => cause.clone(),
        }
    }
}

fn refuse_reserved(file: &SourceFile, token: &Token) -> Result<()> {
    let is_number = token.text.starts_with(|c: char| c.is_ascii_digit());
    let wide_literal =
        is_number && ["lu", "li", "lf"].iter().any(|suffix| token.text.ends_with(suffix));
    let error = if wide_literal || matches!(token.text, "f64" | "u64" | "i64" | "enable") {
        Error::new(Code::Unsupported, format!("`{}` is not available on every GPU", token.text))
            .help("use a 32-bit type, or `Fixed` for a clock or a stock that needs 64 bits")
    } else if token.text.starts_with("myriad_") {
        Error::new(Code::ReservedWord, "names that start with `myriad_` are reserved")
            .help("choose another name")
    } else {
        return Ok(());
    };
    Err(error.at(file.at(token.range())))
}
