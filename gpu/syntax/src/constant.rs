//! A `#[constant]` static.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, ForeignItemStatic, Result, StaticMutability, Type};

/// `static NAME: [T; N];`
pub struct Constant {
    /// The declaration.
    pub item: ForeignItemStatic,
    /// `T`.
    pub element: Type,
    /// `N`.
    pub len: Expr,
}

impl Constant {
    /// Reads the item under `#[constant]`.
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let malformed = || {
            let message = "write `#[constant] static NAME: [f32; 64];`, and fill it from the host with `copy_from`";
            Error::new_spanned(&tokens, message)
        };
        let item: ForeignItemStatic = syn::parse2(tokens.clone()).map_err(|_| malformed())?;
        match (&item.mutability, (*item.ty).clone()) {
            (StaticMutability::None, Type::Array(array)) if item.ident.to_string().is_ascii() => {
                Ok(Self { item, element: *array.elem, len: array.len })
            }
            _ => Err(malformed()),
        }
    }

    /// The PTX declaration, and a handle that finds it.
    pub fn expand_for_gpu(&self) -> TokenStream {
        let Self { item: ForeignItemStatic { ident, ty, .. }, element, len } = self;
        let declaration = format!(".visible .const .align 16 .b8 {ident}[{{}}];");
        let take_address = format!("mov.u64 {{}}, {ident};");
        quote! {
            const #ident: &::warplab::Constant<#element, { #len }> = &::warplab::Constant {
                address: #[inline(always)] || {
                    let address = ::core::ptr::null_mut::<u8>();
                    #[cfg(target_arch = "nvptx64")]
                    let address: *mut u8;
                    #[cfg(target_arch = "nvptx64")]
                    unsafe { ::core::arch::asm!(#take_address, out(reg64) address, options(pure, nomem, nostack)) };
                    address
                },
                element: ::core::marker::PhantomData,
            };
            #[cfg(target_arch = "nvptx64")]
            ::core::arch::global_asm!(#declaration, const size_of::<#ty>());
        }
    }
}
