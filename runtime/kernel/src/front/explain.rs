//! Rewrites naga's errors in the user's terms.

use naga::common::wgsl::TypeContext;
use naga::front::Typifier;
use naga::front::wgsl::ParseError;
use naga::proc::ResolveContext;
use naga::valid::{CallError, ExpressionError, FunctionError, ValidationError};
use naga::{Block, Expression, Function, Handle, Module, Span, Statement, TypeInner, WithSpan};

use super::Source;
use crate::{Code, Error, closest_name};

/// Words that WGSL reserves and that modellers reach for, each with a stand-in.
const STAND_INS: [(&str, &str); 10] = [
    ("move", "step"),
    ("target", "goal"),
    ("active", "awake"),
    ("patch", "plot"),
    ("resource", "supply"),
    ("type", "kind"),
    ("self", "me"),
    ("new", "fresh"),
    ("class", "caste"),
    ("match", "mate"),
];

const CONVERT: &str = "WGSL never converts by itself: write `f32(x)`, `u32(x)` or `i32(x)`";
const POWERS: &str = "`^` is the exclusive or of integers: for a power, write `pow(x, y)`";
const UNASSIGNABLE: &str = "this cannot be assigned to";
const ASSIGNING: &str = "to write a component, take it as `ptr<function, Component>`; to change a local, declare it with `var`";

pub(super) fn parse_error(source: &Source, error: &ParseError) -> Error {
    let labels: Vec<_> =
        error.labels().filter_map(|(span, label)| Some((source.locate(span)?, label))).collect();
    let location = labels.first().map(|(location, _)| location.clone());
    let culprit = location.as_ref().map_or("", |location| location.text());
    let before = location.as_ref().map_or("", |own| &own.file.text()[..own.range.start]);
    let message = own_type_names(error.message());
    let explained = if message.contains("reserved keyword") {
        let stand_in = STAND_INS.iter().find(|(reserved, _)| *reserved == culprit);
        let stand_in =
            stand_in.map_or(format!("{culprit}_"), |(_, stand_in)| (*stand_in).to_owned());
        Error::new(Code::ReservedWord, format!("WGSL reserves the word `{culprit}`"))
            .help(format!("choose another name, such as `{stand_in}`"))
    } else if message.contains("enable extension") {
        Error::new(Code::Unsupported, format!("`{culprit}` is not available on every GPU"))
            .help("use a 32-bit type")
    } else if message.starts_with("no definition in scope") {
        unknown_name(source, culprit)
    } else if message.contains("Abstract types may only appear") {
        Error::new(Code::Type, "this number is combined with a value of another type").help(CONVERT)
    } else if message.starts_with("invalid left-hand side of assignment") {
        Error::new(Code::Type, UNASSIGNABLE).help(ASSIGNING)
    } else if message.starts_with("invalid field accessor") {
        if before.ends_with("params.") {
            Error::new(Code::Parameter, format!("there is no parameter `{culprit}`"))
                .help("declare it in `struct Params`, and give it a value under `[params]`")
        } else {
            Error::new(Code::UnknownName, format!("there is no field `{culprit}` here"))
                .help("check the struct's declaration")
        }
    } else {
        let is_syntax = message.starts_with("expected") && message.contains(", found")
            || message.contains("literal");
        let hints = error
            .notes()
            .chain(labels.iter().map(|(_, label)| *label))
            .filter(|hint| !hint.is_empty());
        let mut hints: Vec<String> =
            hints.map(own_type_names).filter(|hint| !message.contains(hint)).collect();
        if hints.is_empty() {
            hints.push(if is_syntax { syntax_help(before, culprit) } else { CONVERT }.into());
        }
        Error::new(if is_syntax { Code::Syntax } else { Code::Type }, message)
            .help(hints.join("\n"))
    };
    explained.at(location).blaming_look_alike()
}

/// Knows the habits of R, Python and NetLogo.
fn syntax_help(before: &str, culprit: &str) -> &'static str {
    let statement = before.rsplit([';', '{', '}', '\n']).next().unwrap_or_default();
    match culprit {
        "#" => "a comment begins with `//`",
        "and" | "or" => "write `&&` for and, and `||` for or",
        "=" => "to compare, write `==`",
        _ if statement.contains("_of(") && !statement.contains('=') => {
            "a system cannot assign to another entity: deposit with `add_` and the component's name"
        }
        _ => "look just before the mark, for a missing `;` or `,`",
    }
}

fn unknown_name(source: &Source, name: &str) -> Error {
    if name == "params" {
        return Error::new(Code::Parameter, "the model has no parameters")
            .help("declare `struct Params`, and give its fields values under `[params]`");
    }
    let known = source
        .offered()
        .chain(source.mentions())
        .chain(naga::keywords::wgsl::BUILTIN_IDENTIFIERS.iter().copied());
    let prefixed = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let help = match closest_name(name, known) {
        _ if name == "log10" => "write `log(x) / log(10.0)`".to_owned(),
        _ if source.has_parameter(name) => format!("a parameter is read as `params.{name}`"),
        _ if source.offered().any(|own| own.strip_prefix("spawn_") == Some(name)) => format!(
            "a kind is no type: take its components, and give the system `with = [\"{name}\"]`"
        ),
        _ if prefixed(&["insert_", "remove_"]) => {
            "that takes a struct other than a resource, or a tag listed under `tags` in model.toml"
                .to_owned()
        }
        Some(closest) => format!("did you mean `{closest}`?"),
        None if prefixed(&["spawn_"]) => {
            "declare the kind in model.toml, as `[kinds.Name]`".to_owned()
        }
        None if prefixed(&["emit_"]) => "list the struct under `events` in model.toml".to_owned(),
        None if prefixed(&["metric_"]) => {
            "a system can read a `count`, `sum`, `mean`, `min` or `max` from `[metrics]`".to_owned()
        }
        None => "declare it, or check the spelling".to_owned(),
    };
    Error::new(Code::UnknownName, format!("`{name}` is not declared")).help(help)
}

pub(super) fn validation_error(
    source: &Source,
    module: &Module,
    error: &WithSpan<ValidationError>,
) -> Error {
    let mut spans: Vec<_> = error.spans().map(|(span, _)| *span).collect();
    let mut known = None;
    if let ValidationError::Function { handle, source: cause, .. } = error.as_inner() {
        let types = Types { module, function: &module.functions[*handle] };
        known = types.describe(cause);
        // A named value has the span of its declaration, so the statement is the better place.
        if matches!(
            cause,
            FunctionError::InvalidCall { .. } | FunctionError::InvalidStoreTypes { .. }
        ) {
            spans.truncate(2);
        }
        if let FunctionError::InvalidIfType(condition) = cause {
            spans.extend(branch_on(&types.function.body, *condition));
        }
    }
    let (message, help) = known.unwrap_or_else(|| {
        let causes =
            std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| {
                cause.source()
            });
        (
            without_handles(&causes.last().expect("the error itself").to_string()),
            "check the types here".into(),
        )
    });
    let location = spans.iter().rev().find_map(|span| source.locate(*span));
    Error::new(Code::Type, own_type_names(&message)).at(location).help(help)
}

/// The span of the `if` or `while` that tests `condition`.
fn branch_on(block: &Block, tested: Handle<Expression>) -> Option<Span> {
    block.span_iter().find_map(|(statement, span)| match statement {
        Statement::If { condition, .. } if *condition == tested => Some(*span),
        _ => super::program::inner_blocks(statement)
            .into_iter()
            .find_map(|inner| branch_on(inner, tested)),
    })
}

/// The types of an invalid function's expressions.
struct Types<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl Types<'_> {
    fn describe(&self, error: &FunctionError) -> Option<(String, String)> {
        let named = |ty| self.module.to_ctx().type_to_string(ty);
        Some(match *error {
            FunctionError::Expression {
                source: ExpressionError::InvalidBinaryOperandTypes { op, lhs_expr, rhs_expr, .. },
                ..
            } => {
                let (left, right) = (self.of(lhs_expr)?, self.of(rhs_expr)?);
                let help = if op == naga::BinaryOperator::ExclusiveOr { POWERS } else { CONVERT };
                (format!("this operator cannot combine `{left}` with `{right}`"), help.into())
            }
            FunctionError::InvalidStoreTypes { pointer, value } => (
                format!("`{}` cannot be assigned to `{}`", self.of(value)?, self.of(pointer)?),
                CONVERT.into(),
            ),
            FunctionError::InvalidStorePointer(_) => (UNASSIGNABLE.into(), ASSIGNING.into()),
            FunctionError::InvalidIfType(condition) => (
                format!("a condition must be `bool`, and this is `{}`", self.of(condition)?),
                "compare it with something".into(),
            ),
            FunctionError::InvalidReturnType { expression, expected_ty } => {
                let given = expression.map_or(Some("nothing".into()), |given| {
                    Some(format!("`{}`", self.of(given)?))
                })?;
                let expected =
                    expected_ty.map_or("nothing".into(), |ty| format!("`{}`", named(ty)));
                (
                    format!("this gives {given} where {expected} is needed"),
                    "make every path give the declared type".into(),
                )
            }
            FunctionError::InvalidCall { function, ref error } => {
                let callee = &self.module.functions[function];
                let name = callee.name.as_deref()?;
                let parameters: Vec<String> =
                    callee.arguments.iter().map(|argument| named(argument.ty)).collect();
                let message = match *error {
                    CallError::ArgumentCount { required, seen } => {
                        format!("`{name}` takes {required} arguments, and this call has {seen}")
                    }
                    CallError::ArgumentType { index, required, seen_expression } => {
                        let (required, seen) = (named(required), self.written(seen_expression)?);
                        format!(
                            "argument {} of `{name}` must be `{required}`, and this is `{seen}`",
                            index + 1
                        )
                    }
                    _ => return None,
                };
                (
                    message,
                    own_type_names(&format!("it is called as `{name}({})`", parameters.join(", "))),
                )
            }
            _ => return None,
        })
    }

    /// An expression's type, seen through a pointer.
    fn of(&self, expression: Handle<Expression>) -> Option<String> {
        let resolution = self.resolve(expression)?;
        let inner = resolution.inner_with(&self.module.types);
        let value = TypeInner::pointer_base_type(inner).unwrap_or_else(|| resolution.clone());
        Some(self.module.to_ctx().type_resolution_to_string(&value))
    }

    fn written(&self, expression: Handle<Expression>) -> Option<String> {
        Some(self.module.to_ctx().type_resolution_to_string(&self.resolve(expression)?))
    }

    fn resolve(&self, expression: Handle<Expression>) -> Option<naga::proc::TypeResolution> {
        let Function { local_variables, arguments, expressions, .. } = self.function;
        let mut typifier = Typifier::new();
        let context = ResolveContext::with_locals(self.module, local_variables, arguments);
        typifier.grow(expression, expressions, &context).ok()?;
        Some(typifier[expression].clone())
    }
}

/// A model knows naga's 64-bit scalars only by the names that Myriad gives them.
fn own_type_names(message: &str) -> String {
    message.replace("u64", "Entity").replace("f64", "Fixed")
}

/// Drops naga's arena numbers, such as ` [12]`, which mean nothing to a user.
fn without_handles(message: &str) -> String {
    let is_handle = |word: &str| {
        word.starts_with('[') && word.trim_matches(['[', ']', ',', ':']).parse::<u32>().is_ok()
    };
    message.split(' ').filter(|word| !is_handle(word)).collect::<Vec<_>>().join(" ")
}
