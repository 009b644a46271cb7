//! A `#[device]` item.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, ImplItem, Item, Path, Result, Token, TraitItem, parse_quote};

use crate::data::{self, listed};
use crate::{Target, rewrite};

/// The derives that `core` has. Any other is for the host alone.
const CORE_DERIVES: [&str; 9] =
    ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];

/// Expands `#[device] item`, which stands in a file with this `source`. A type gets the same layout on both sides.
pub fn expand_device(mut item: Item, target: Target, source: &str) -> Result<TokenStream> {
    let mut impls = TokenStream::new();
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
            // `align(16)` alone would leave the order of the fields to the compiler.
            if !listed(&data.attrs, "repr").any(|word| word == "C" || word == "transparent") {
                data.attrs.push(parse_quote!(#[repr(C)]));
            }
            keep_derives_for(target, &mut data.attrs)?;
            impls = data::struct_impls(data, target, source);
        }
        Item::Enum(data) => {
            if listed(&data.attrs, "repr").next().is_none() {
                data.attrs.push(parse_quote!(#[repr(C)]));
            }
            keep_derives_for(target, &mut data.attrs)?;
            let fields = data.variants.iter().flat_map(|variant| &variant.fields);
            impls = data::scalar_impl(&data.ident, &data.generics, fields);
        }
        _ => {
            let message = "`#[device]` belongs on a function, struct, enum, trait or `impl`; \
                           a `const` or `type` needs no attribute";
            return Err(Error::new(Span::call_site(), message));
        }
    }
    Ok(quote!(#item #impls))
}

/// Leaves a type only the derives that its side has.
fn keep_derives_for(target: Target, attributes: &mut [Attribute]) -> Result<()> {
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
