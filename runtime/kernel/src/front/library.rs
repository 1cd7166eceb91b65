//! The kernel library: WGSL of the runtime's own, parsed apart from any model, so that nothing a
//! user declares can shadow what it calls.

use std::sync::LazyLock;

use naga::common::wgsl::TypeContext;

use super::program::Validated;

/// A library function `api_name` is offered to models as `name`.
const EXPORT_PREFIX: &str = "api_";

static LIBRARY: LazyLock<Validated> = LazyLock::new(|| {
    let text = myriad_shaders::LIBRARY.concat();
    let module = naga::front::wgsl::parse_str(&text)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
    Validated::new(module).unwrap_or_else(|invalid| panic!("{}", invalid.0.emit_to_string(&text)))
});

pub(crate) fn library() -> &'static Validated {
    &LIBRARY
}

/// The library's functions for models: each one's name in a model, its name in the library, its
/// parameter types and its result type.
pub fn library_exports()
-> impl Iterator<Item = (&'static str, &'static str, Vec<String>, Option<String>)> {
    let module = &library().module;
    let type_name = |ty| module.to_ctx().type_to_string(ty);
    module.functions.iter().filter_map(move |(_, function)| {
        let own_name = function.name.as_deref()?;
        let name = own_name.strip_prefix(EXPORT_PREFIX)?;
        let parameters = function.arguments.iter().map(|argument| type_name(argument.ty)).collect();
        Some((
            name,
            own_name,
            parameters,
            function.result.as_ref().map(|result| type_name(result.ty)),
        ))
    })
}
