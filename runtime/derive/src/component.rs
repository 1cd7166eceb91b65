//! `Component`: a type's storage and metadata.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, ExprRange, LitInt, LitStr, RangeLimits, Result,
};

use crate::value;

/// What `#[component(...)]` says.
#[derive(Default)]
struct Options {
    is_sparse: bool,
    has_default: bool,
    name: Option<String>,
    /// Statements that set up `metadata`.
    settings: Vec<TokenStream>,
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let (name, mut options) = (&input.ident, Options::default());
    each_option(&input.attrs, |option| options.read(&option))?;
    match &input.data {
        Data::Struct(data) => {
            for (field, member) in data.fields.iter().zip(data.fields.members()) {
                let path = value::field_name(&member, data.fields.len());
                each_option(&field.attrs, |option| options.read_range(&path, &option))?;
            }
        }
        _ if options.is_sparse => {}
        _ => {
            return Err(Error::new_spanned(
                name,
                "a hot component is a struct: wrap this in one, or add `#[component(sparse)]`",
            ));
        }
    }
    let Options { is_sparse, has_default, settings, .. } = &options;
    if options.name.is_some() && !is_sparse {
        return Err(Error::new_spanned(
            name,
            "a hot component goes by the name of its struct, in Rust and in WGSL",
        ));
    }
    let text = options.name.clone().unwrap_or_else(|| name.unraw().to_string());
    let default =
        if *has_default { quote!(Some(<#name as Default>::default())) } else { quote!(None) };
    let (value, words, defined, methods) = if *is_sparse {
        (quote!(), quote!(0), quote!(sparse::<#name>(#text, metadata)), quote!())
    } else {
        let methods = quote! {
            #[inline]
            fn from_words(next: &mut impl FnMut() -> u32) -> Self {
                ::myriad::ecs::Value::read(next)
            }

            #[inline]
            fn to_words(&self, sink: &mut impl ::myriad::ecs::Sink) {
                ::myriad::ecs::Value::write(self, sink);
            }
        };
        (
            value::derive(input)?,
            quote!(<#name as ::myriad::ecs::Value>::WORDS),
            quote!(hot::<#name>(metadata, #default)),
            methods,
        )
    };
    Ok(quote! {
        #value

        #[automatically_derived]
        impl ::myriad::ecs::Component for #name {
            const IS_SPARSE: bool = #is_sparse;
            type Words<T> = [T; #words];

            #[inline]
            fn info() -> &'static ::myriad::ecs::TypeInfo {
                static INFO: ::myriad::ecs::TypeInfo = ::myriad::ecs::TypeInfo::new(#text, || {
                    #[allow(unused_mut)]
                    let mut metadata = ::myriad::Metadata::default();
                    #(#settings)*
                    ::myriad::ecs::Definition::#defined
                });
                &INFO
            }

            #[inline]
            fn words<T>(mut each: impl FnMut() -> T) -> Self::Words<T> {
                ::std::array::from_fn(|_| each())
            }

            #methods
        }
    })
}

fn each_option(
    attributes: &[Attribute],
    mut read: impl FnMut(ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    let own = attributes.iter().filter(|attribute| attribute.path().is_ident("component"));
    own.into_iter().try_for_each(|attribute| attribute.parse_nested_meta(&mut read))
}

impl Options {
    fn read(&mut self, option: &ParseNestedMeta) -> Result<()> {
        let key = option.path.require_ident()?;
        let text = || option.value()?.parse::<LitStr>();
        let choice = |ty: &str, choices: &[&str]| {
            let chosen = text()?;
            let found = choices.iter().find(|choice| choice.to_lowercase() == chosen.value());
            let unknown = || {
                Error::new_spanned(&chosen, format!("the choices are {choices:?}").to_lowercase())
            };
            let (ty, variant) =
                (format_ident!("{ty}"), format_ident!("{}", found.ok_or_else(unknown)?));
            Result::Ok(quote!(metadata.#key = ::myriad::#ty::#variant;))
        };
        match key.to_string().as_str() {
            "sparse" => self.is_sparse = true,
            "default" => self.has_default = true,
            "name" => self.name = Some(text()?.value()),
            "presentation" | "tracked" => self.settings.push(quote!(metadata.#key = true;)),
            "write" => self.settings.push(choice("WritePolicy", &["Direct", "Command", "Immutable", "Ledger"])?),
            "visibility" => self.settings.push(choice("Visibility", &["Public", "Refinement", "Private"])?),
            "channel" => {
                let channel = text()?;
                self.settings.push(quote!(metadata.channels.push(#channel.into());));
            }
            "version" => {
                let version: LitInt = option.value()?.parse()?;
                self.settings.push(quote!(metadata.version = #version;));
            }
            _ => return Err(option.error("the options are sparse, default, name, presentation, tracked, write, visibility, channel and version")),
        }
        Ok(())
    }

    fn read_range(&mut self, path: &str, option: &ParseNestedMeta) -> Result<()> {
        if !option.path.is_ident("range") {
            return Err(option.error("a field's one option is `range = 0.0..=1.0`"));
        }
        let range: ExprRange = option.value()?.parse()?;
        if range.end.is_some() && matches!(range.limits, RangeLimits::HalfOpen(_)) {
            return Err(Error::new_spanned(range, "a range includes its end: write `..=`"));
        }
        let end = |end: &Option<Box<Expr>>, open| {
            end.as_ref().map_or(open, |end| quote!(f64::from(#end)))
        };
        let (low, high) =
            (end(&range.start, quote!(f64::NEG_INFINITY)), end(&range.end, quote!(f64::INFINITY)));
        self.settings
            .push(quote!(metadata.limit(&::myriad::ecs::Structs::field_name(#path), #low, #high);));
        Ok(())
    }
}
