//! A model's WGSL once it is known to be valid, and what can be asked of it.

use std::collections::{HashMap, HashSet};

use naga::common::wgsl::TypeContext;
use naga::valid::{
    Capabilities, ModuleInfo, OverrideError, ValidationError, ValidationFlags, Validator,
};
use naga::{AddressSpace, ArraySize, Block, Handle, Module, Span, Statement, TypeInner, WithSpan};

use super::{Layout, Source, Words, explain};
use crate::{Code, Error, Location, Result};

/// The most scalars in one type. Each is a column, or a register of every row.
const MOST_WORDS_PER_TYPE: usize = 4096;

/// A naga module that has passed validation.
pub(crate) struct Validated {
    pub module: Module,
    pub info: ModuleInfo,
    pub words: Words,
    functions: HashMap<String, Handle<naga::Function>>,
}

impl Validated {
    pub(super) fn new(module: Module) -> Result<Self, Box<(WithSpan<ValidationError>, Module)>> {
        // Subgroup operations validate so that lowering can refuse them by name.
        let capabilities = Capabilities::FLOAT64
            | Capabilities::SHADER_INT64
            | Capabilities::SHADER_FLOAT16_IN_FLOAT32
            | Capabilities::SUBGROUP
            | Capabilities::SUBGROUP_BARRIER;
        let validate = |flags| {
            let mut validator = Validator::new(flags, capabilities);
            validator.subgroup_stages(naga::valid::ShaderStages::all());
            validator.subgroup_operations(naga::valid::SubgroupOperationSet::all());
            validator.validate(&module).map_err(Box::new)
        };
        // A `const` of any type may have become an override. naga checks overrides after all the
        // other constants, so leaving those checks out of a second try loses none.
        let validated = validate(ValidationFlags::all()).or_else(|error| match error.as_inner() {
            ValidationError::Override { source: OverrideError::TypeNotScalar, .. } => {
                validate(ValidationFlags::all() - ValidationFlags::CONSTANTS)
            }
            _ => Err(error),
        });
        let info = match validated {
            Ok(info) => info,
            Err(error) => return Err(Box::new((*error, module))),
        };
        let named = module
            .functions
            .iter()
            .filter_map(|(handle, function)| Some((function.name.clone()?, handle)));
        Ok(Self { functions: named.collect(), words: Words::new(&module.types), info, module })
    }

    pub fn function(&self, name: &str) -> Option<Handle<naga::Function>> {
        self.functions.get(name).copied()
    }
}

/// A model's WGSL, parsed and validated.
pub struct Program {
    pub(crate) code: Validated,
    pub(crate) source: Source,
}

/// A function of the model.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) handle: Handle<naga::Function>,
    /// Its name.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// Whether it returns a value.
    pub returns: bool,
    /// Where it is declared.
    pub location: Option<Location>,
}

/// A parameter of a [`Function`].
#[derive(Clone, Debug)]
pub struct Parameter {
    /// The name of its type, or of the type that it points to.
    pub type_name: String,
    /// Whether it is a pointer, which is how a system asks to write.
    pub is_pointer: bool,
    /// Where it is declared.
    pub location: Option<Location>,
}

impl Program {
    /// Parses and validates. Call it within [`super::with_deep_stack`].
    pub fn compile(source: Source) -> Result<Self> {
        let module = naga::front::wgsl::parse_str(source.text())
            .map_err(|error| explain::parse_error(&source, &error))?;
        refuse_foreign_declarations(&source, &module)?;
        let code = Validated::new(module)
            .map_err(|invalid| explain::validation_error(&source, &invalid.1, &invalid.0))?;
        Ok(Self { code, source })
    }

    /// The user's code behind a span, such as that of an [`crate::ir::Origin`].
    pub fn locate(&self, span: Span) -> Option<Location> {
        self.source.locate(span)
    }

    /// The names of the structs.
    pub fn struct_names(&self) -> impl Iterator<Item = &str> {
        let structs = self
            .code
            .module
            .types
            .iter()
            .filter(|(_, ty)| matches!(ty.inner, TypeInner::Struct { .. }));
        structs.filter_map(|(_, ty)| ty.name.as_deref()).filter(|name| self.source.declares(name))
    }

    /// A struct, flattened, with where it is declared.
    pub fn layout(&self, name: &str) -> Option<(Layout, Option<Location>)> {
        let types = &self.code.module.types;
        let (handle, _) = types.iter().find(|(_, ty)| {
            ty.name.as_deref() == Some(name) && matches!(ty.inner, TypeInner::Struct { .. })
        })?;
        Some((Layout::of(types, handle), self.locate(types.get_span(handle))))
    }

    /// The names of the functions that the user wrote.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.source.declarations().filter(|name| self.code.function(name).is_some())
    }

    /// The built-ins that a function can call, itself or through others.
    pub fn builtins_called(&self, function: &Function) -> Vec<&str> {
        let functions = &self.code.module.functions;
        let (mut reached, mut pending) = (HashSet::new(), vec![&functions[function.handle].body]);
        while let Some(block) = pending.pop() {
            for statement in block {
                match statement {
                    Statement::Call { function, .. } if reached.insert(*function) => {
                        pending.push(&functions[*function].body)
                    }
                    statement => pending.extend(inner_blocks(statement)),
                }
            }
        }
        let names = reached.into_iter().filter_map(|function| functions[function].name.as_deref());
        names.filter(|name| self.source.is_builtin(name)).collect()
    }

    /// The name of the type that a function returns.
    pub fn result_type(&self, function: &Function) -> Option<String> {
        let module = &self.code.module;
        Some(module.to_ctx().type_to_string(module.functions[function.handle].result.as_ref()?.ty))
    }

    /// A function that has a body of its own.
    pub fn function(&self, name: &str) -> Option<Function> {
        let module = &self.code.module;
        let handle = self.code.function(name).filter(|_| !self.source.is_builtin(name))?;
        let function = &module.functions[handle];
        let parameter = |(at, argument): (usize, &naga::FunctionArgument)| {
            let (ty, is_pointer) = match module.types[argument.ty].inner {
                TypeInner::Pointer { base, space: AddressSpace::Function } => (base, true),
                _ => (argument.ty, false),
            };
            let is_this = |expression: &naga::Expression| {
                *expression == naga::Expression::FunctionArgument(at as u32)
            };
            let span = function
                .expressions
                .fetch_if(is_this)
                .map(|found| function.expressions.get_span(found));
            let location = span.and_then(|span| self.locate(span));
            Parameter { type_name: module.to_ctx().type_to_string(ty), is_pointer, location }
        };
        Some(Function {
            handle,
            name: name.to_owned(),
            parameters: function.arguments.iter().enumerate().map(parameter).collect(),
            returns: function.result.is_some(),
            location: self.source.declaration(name).cloned(),
        })
    }
}

/// The blocks directly within a statement.
pub(super) fn inner_blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::If { accept: a, reject: b, .. }
        | Statement::Loop { body: a, continuing: b, .. } => vec![a, b],
        Statement::Block(inner) => vec![inner],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        _ => Vec::new(),
    }
}

/// Refuses what only a hand-bound shader could use, and types past the limit of size.
fn refuse_foreign_declarations(source: &Source, module: &Module) -> Result<()> {
    let unsupported = |what: String, at: Option<Location>, help: &str| {
        Err(Error::new(Code::Unsupported, format!("{what} has no meaning in a Myriad model"))
            .at(at)
            .help(help))
    };
    if let Some(entry) = module.entry_points.first() {
        let help = "remove the attribute: a system is a plain function, and the runtime writes the entry points";
        return unsupported(
            format!("the entry point `{}`", entry.name),
            source.declaration(&entry.name).cloned(),
            help,
        );
    }
    let shared_state =
        "keep state in components, and reach other rows with deposits, claims and `C_at`";
    for (handle, global) in module.global_variables.iter() {
        let what = match (&module.types[global.ty].inner, global.space) {
            (TypeInner::Image { .. }, _) => "a texture",
            (TypeInner::Sampler { .. }, _) => "a sampler",
            (TypeInner::Atomic(_), _) => "an atomic",
            (_, AddressSpace::Private) => continue,
            (_, AddressSpace::WorkGroup) => "a workgroup variable",
            _ => "a bound variable",
        };
        let name = global.name.as_deref().unwrap_or_default();
        return unsupported(
            format!("`{name}`, {what},"),
            source.locate(module.global_variables.get_span(handle)),
            shared_state,
        );
    }
    let words = Words::new(&module.types);
    for (handle, ty) in module.types.iter() {
        // naga keeps no place for a type without a name, so the keyword that makes it stands in.
        let at = |keyword| {
            source
                .locate(module.types.get_span(handle))
                .or_else(|| source.mention(keyword).cloned())
        };
        match ty.inner {
            TypeInner::Atomic(_) => {
                return unsupported("`atomic`".into(), at("atomic"), shared_state);
            }
            TypeInner::Image { .. } | TypeInner::Sampler { .. } => {
                let name = source
                    .mentions()
                    .find(|name| name.starts_with("texture_") || name.starts_with("sampler"));
                return unsupported(
                    format!("`{}`", name.unwrap_or("texture")),
                    name.and_then(at),
                    "use a grid",
                );
            }
            TypeInner::Array { size: ArraySize::Dynamic | ArraySize::Pending(_), .. } => {
                return unsupported(
                    "an array without a constant length".into(),
                    at("array"),
                    "give it one: `array<f32, 8>`",
                );
            }
            _ if words.of(handle) > MOST_WORDS_PER_TYPE => {
                let name = module.to_ctx().type_to_string(handle);
                let message = format!(
                    "`{name}` holds {} words, and the limit is {MOST_WORDS_PER_TYPE}",
                    words.of(handle)
                );
                return Err(Error::new(Code::Limit, message)
                    .at(at("array"))
                    .help("keep bulk data in entities or a grid"));
            }
            _ => {}
        }
    }
    Ok(())
}
