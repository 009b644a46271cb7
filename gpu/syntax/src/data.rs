//! The traits that a `#[device]` type gets if its fields allow it.
//!
//! Each bound has a `for`. Without that, one that does not hold would be an error, not an absent `impl`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Field, Generics, Ident, ItemStruct, Meta, Token, parse_quote};

use crate::Target;

/// The last names in each `#[attribute(..)]`, such as the traits of `derive`.
pub fn listed<'a>(
    attributes: &'a [Attribute],
    attribute: &'a str,
) -> impl Iterator<Item = Ident> + 'a {
    let lists = attributes.iter().filter(move |found| found.path().is_ident(attribute));
    let entries = lists.flat_map(|list| {
        list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).unwrap_or_default()
    });
    entries.filter_map(|entry| Some(entry.path().segments.last()?.ident.clone()))
}

/// `generics`, with the demand that the type is `Copy` and each field has the `wanted` trait.
fn bounded<'a>(
    generics: &Generics,
    fields: impl IntoIterator<Item = &'a Field>,
    wanted: TokenStream,
) -> Generics {
    let mut generics = generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(for<'any> Self: Copy + Send + 'static));
    for Field { ty, .. } in fields {
        bounds.push(parse_quote!(for<'any> #ty: #wanted));
    }
    generics
}

/// Lets the type be a kernel's argument.
pub fn scalar_impl<'a>(
    name: &Ident,
    generics: &Generics,
    fields: impl IntoIterator<Item = &'a Field>,
) -> TokenStream {
    let generics = bounded(generics, fields, quote!(::warplab::Scalar));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote!(unsafe impl #parameters ::warplab::Scalar for #name #arguments #bounds {})
}

/// Lets the struct be an argument, an element of GPU memory, and one of `cust`'s buffers. What it derives,
/// or what the `source` of its file implements by hand, is left out: a second `impl` would be an error.
pub fn struct_impls(data: &ItemStruct, target: Target, source: &str) -> TokenStream {
    let ItemStruct { attrs, ident: name, generics, fields, .. } = data;
    let mut impls = scalar_impl(name, generics, fields);
    // A field that is configured away has no offset, and the two sides may not agree on it.
    let may_be_absent = |field: &Field| listed(&field.attrs, "cfg").next().is_some();
    if generics.lifetimes().next().is_some() || fields.iter().any(may_be_absent) {
        return impls;
    }
    let words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let has = |wanted: &str| {
        listed(attrs, "derive").any(|derived| derived == wanted)
            || words.windows(3).any(|run| run[..2] == [wanted, "for"] && name == run[2])
    };

    let generics = bounded(generics, fields, quote!(::warplab::Plain));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    // An `Element` has these two already.
    if !has("Element") {
        let (types, members): (Vec<_>, _) =
            (fields.iter().map(|field| &field.ty).collect(), fields.members());
        impls.extend(quote! {
        unsafe impl #parameters ::warplab::Plain for #name #arguments #bounds {
            const HAS_BOOL: bool = false #(|| <#types as ::warplab::Plain>::HAS_BOOL)*;

            #[inline(always)]
            fn leaves(__start: usize, __visit: &mut impl FnMut(::warplab::__private::Leaf)) {
                #(<#types as ::warplab::Plain>::leaves(__start + ::core::mem::offset_of!(Self, #members), __visit);)*
            }
        }
        impl #parameters ::warplab::NotAnArray for #name #arguments #bounds {}
    });
    }
    for wanted in ["DeviceCopy", "Zeroable"] {
        if target == Target::Emulator && !has(wanted) {
            let wanted = format_ident!("{wanted}");
            impls.extend(quote!(unsafe impl #parameters ::warplab::__private::#wanted for #name #arguments #bounds {}));
        }
    }
    impls
}
