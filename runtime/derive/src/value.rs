//! `Value`: how a type is taken apart into words, and what WGSL calls it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Member, Result};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    match &input.data {
        Data::Struct(data) => Ok(of_struct(input, &data.fields)),
        Data::Enum(data) => of_enum(input, data),
        Data::Union(_) => Err(Error::new_spanned(&input.ident, "WGSL has no unions")),
    }
}

/// What WGSL calls a field. A tuple struct's only one is `value`.
pub fn field_name(member: &Member, fields: usize) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(_) if fields == 1 => "value".into(),
        Member::Unnamed(index) => format!("value{}", index.index),
    }
}

fn of_struct(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let (name, visibility) = (&input.ident, &input.vis);
    let (text, columns) = (name.unraw().to_string(), format_ident!("{name}Columns"));
    let members: Vec<Member> = fields.members().collect();
    let names = members.iter().map(|member| field_name(member, fields.len()));
    let values: Vec<_> = fields
        .iter()
        .map(|field| &field.ty)
        .map(|ty| quote!(<#ty as ::myriad::ecs::Value>))
        .collect();
    let declared = fields.iter().zip(&values).map(|(field, value)| {
        let (visibility, name, colon) = (&field.vis, &field.ident, &field.colon_token);
        quote!(#[allow(missing_docs)] #visibility #name #colon #value::Columns<M>)
    });
    let about = format!("The columns of [`{name}`] in some rows.");
    let head = quote!(#[doc = #about] #[allow(dead_code)] #visibility struct #columns<M: ::myriad::ecs::Access>);
    let (declaration, own_columns, built) = match fields {
        _ if fields.is_empty() => (quote!(), quote!(()), quote!()),
        Fields::Named(_) => (
            quote!(#head { #(#declared),* }),
            quote!(#columns<M>),
            quote!(#columns { #(#members: #values::columns::<M>(source)),* }),
        ),
        _ => (
            quote!(#head (#(#declared),*);),
            quote!(#columns<M>),
            quote!(#columns(#(#values::columns::<M>(source)),*)),
        ),
    };
    quote! {
        #declaration

        #[automatically_derived]
        #[allow(unused_variables)]
        impl ::myriad::ecs::Value for #name {
            const WORDS: usize = 0 #(+ #values::WORDS)*;
            type Columns<M: ::myriad::ecs::Access> = #own_columns;

            fn wgsl(structs: &mut ::myriad::ecs::Structs) -> ::std::string::String {
                let fields = [#((#names, #values::wgsl(structs))),*];
                structs.declare(#text, &fields)
            }

            #[inline]
            fn read(next: &mut impl FnMut() -> u32) -> Self {
                Self { #(#members: #values::read(next)),* }
            }

            #[inline]
            fn write(&self, sink: &mut impl ::myriad::ecs::Sink) {
                #(#values::write(&self.#members, sink);)*
            }

            #[inline]
            fn columns<M: ::myriad::ecs::Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
                #built
            }
        }
    }
}

/// A `u32` that counts the variants from 0, with a constant for each.
fn of_enum(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let name = &input.ident;
    if let Some(variant) = data
        .variants
        .iter()
        .find(|variant| !variant.fields.is_empty() || variant.discriminant.is_some())
    {
        return Err(Error::new_spanned(
            variant,
            "kernels see an enum as the position of its variant, so it can have no fields or values",
        ));
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let last =
        variants.last().ok_or_else(|| Error::new_spanned(name, "this enum has no values"))?;
    let (text, names) =
        (name.unraw().to_string(), variants.iter().map(|variant| variant.unraw().to_string()));
    let codes: Vec<u32> = (0..variants.len() as u32).collect();
    Ok(quote! {
        #[automatically_derived]
        impl ::myriad::ecs::Value for #name {
            const WORDS: usize = 1;
            type Columns<M: ::myriad::ecs::Access> = M::Slice<u32>;

            fn wgsl(structs: &mut ::myriad::ecs::Structs) -> ::std::string::String {
                structs.enumerate(#text, &[#(#names),*])
            }

            #[inline]
            fn read(next: &mut impl FnMut() -> u32) -> Self {
                // No stored code is past the last, since the field has that range.
                match next() { #(#codes => Self::#variants,)* _ => Self::#last }
            }

            #[inline]
            fn write(&self, sink: &mut impl ::myriad::ecs::Sink) {
                sink.code(match self { #(Self::#variants => #codes),* }, [#(#codes),*].len() as u32);
            }

            #[inline]
            fn columns<M: ::myriad::ecs::Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
                source()
            }
        }
    })
}
