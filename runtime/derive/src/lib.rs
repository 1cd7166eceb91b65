//! Derive macros for Myriad. Use them through the `myriad` crate, which documents them.

mod component;
mod value;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a type a component, a tag, a resource, an event or content.
#[proc_macro_derive(Component, attributes(component))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(parse_macro_input!(input), component::derive)
}

/// Lets a struct, or an enum without fields, be a field of a hot component.
#[proc_macro_derive(Value)]
pub fn derive_value(input: TokenStream) -> TokenStream {
    expand(parse_macro_input!(input), value::derive)
}

fn expand(
    input: DeriveInput,
    derive: fn(&DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let expanded = match input.generics.params.first() {
        Some(generic) => Err(syn::Error::new_spanned(
            generic,
            "Myriad knows a type by its name, so it cannot be generic",
        )),
        None => derive(&input),
    };
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}
