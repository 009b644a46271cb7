//! A `#[device]` item.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Generics, Ident, ImplItem, Item, Path, Result, Token, TraitItem, Type,
    parse_quote,
};

use crate::{Target, rewrite};

/// The derives that `core` has. Any other is for the host alone.
const CORE_DERIVES: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];

/// Expands `#[device] item`.
pub fn expand_device(mut item: Item, target: Target) -> Result<TokenStream> {
    let mut scalar = TokenStream::new();
    match &mut item {
        Item::Fn(function) => {
            rewrite::device_function(
                &mut function.attrs,
                &function.sig,
                &mut function.block,
                target,
            )?;
        }
        Item::Impl(block) => {
            for member in &mut block.items {
                if let ImplItem::Fn(method) = member {
                    rewrite::device_function(
                        &mut method.attrs,
                        &method.sig,
                        &mut method.block,
                        target,
                    )?;
                }
            }
        }
        Item::Trait(declaration) => {
            for member in &mut declaration.items {
                if let TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) =
                    member
                {
                    rewrite::device_function(attrs, sig, body, target)?;
                }
            }
        }
        Item::Struct(data) => {
            prepare_type(&mut data.attrs, target)?;
            scalar =
                scalar_impl(&data.ident, &data.generics, data.fields.iter().map(|field| &field.ty));
        }
        Item::Enum(data) => {
            prepare_type(&mut data.attrs, target)?;
            let fields = data.variants.iter().flat_map(|variant| &variant.fields);
            scalar = scalar_impl(&data.ident, &data.generics, fields.map(|field| &field.ty));
        }
        _ => {
            let message = "`#[device]` belongs on a function, struct, enum, trait or `impl`; \
                           a `const` or `type` needs no attribute";
            return Err(Error::new(Span::call_site(), message));
        }
    }
    Ok(quote!(#item #scalar))
}

/// Gives a type the same layout on both sides, and only the derives that its side has.
fn prepare_type(attributes: &mut Vec<Attribute>, target: Target) -> Result<()> {
    if !attributes.iter().any(|attribute| attribute.path().is_ident("repr")) {
        attributes.push(parse_quote!(#[repr(C)]));
    }
    for attribute in attributes {
        if target == Target::Gpu && attribute.path().is_ident("derive") {
            let derives =
                attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?;
            let known =
                derives.iter().filter(|path| CORE_DERIVES.iter().any(|name| path.is_ident(name)));
            *attribute = parse_quote!(#[derive(#(#known),*)]);
        }
    }
    Ok(())
}

/// Lets the type be a kernel's argument if it is `Copy` and all its fields can be.
fn scalar_impl<'a>(
    name: &Ident,
    generics: &Generics,
    fields: impl Iterator<Item = &'a Type>,
) -> TokenStream {
    let mut generics = generics.clone();
    // Without the `for`, a bound that does not hold would be an error, not an absent `impl`.
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(for<'any> Self: Copy + Send + 'static));
    for field in fields {
        bounds.push(parse_quote!(for<'any> #field: ::warplab::Scalar));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote!(unsafe impl #parameters ::warplab::Scalar for #name #arguments #bounds {})
}
