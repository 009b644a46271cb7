//! The attributes that mark GPU code. Programs use them through the `warplab` crate.

mod built;
mod launcher;

use std::fs;

use proc_macro::TokenStream;
use quote::quote;
use syn::{Error, Result};
use warplab_syntax::{Constant, Kernel, Target, expand_device};

use crate::built::Built;

/// Makes a function a kernel, and replaces it by its launcher.
///
/// ```text
/// #[kernel]
/// fn scale(factor: f32, x: Global<f32>, mut y: Global<f32>) { .. }
///
/// scale(Launch::new(blocks, 256), 2.0, &x, &mut y)?;
/// ```
///
/// The launcher takes a `Launch` first, then `&` device memory for each `Global`, `&mut` for each
/// `mut` one, and the other arguments as they are.
///
/// | Option | Meaning |
/// |---|---|
/// | `max_threads = N` | Blocks have at most `N` threads, which bounds the registers of each |
/// | `min_blocks = N` | With `max_threads`: use so few registers that `N` blocks fit on an SM |
/// | `max_registers = N` | A thread gets at most `N` registers |
/// | `arch = "sm_80"` | The oldest architecture that has the instructions of this file |
/// | `instances(<A>, <B>)` | The arguments to compile a generic kernel for |
///
/// In the body, `#[unroll]` unrolls a `for` loop over a constant range completely, and `#[unroll(N)]`
/// any `for` loop `N` times.
#[doc(alias = "__global__", alias = "__launch_bounds__")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(|| {
        let built = Built::for_item(&item.clone().into());
        let item = syn::parse(item)?;
        let first_line = launcher::first_line(&item);
        let mut kernel = Kernel::parse(options.into(), item, Target::Emulator)?;
        kernel.function.block.stmts.insert(0, launcher::stop_for_debugger(first_line));
        launcher::expand(&kernel, &built)
    })
}

/// Lets kernels use a function, struct, enum, trait or `impl`. Host code can still use it too.
#[doc(alias = "__device__", alias = "__host__")]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(|| {
        refuse_options(options)?;
        let errors = Built::for_item(&item.clone().into()).errors_inside();
        let file = proc_macro::Span::call_site().local_file();
        let source = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        let item = expand_device(syn::parse(item)?, Target::Emulator, &source)?;
        Ok(quote!(#item #errors))
    })
}

/// Declares constant memory, for the kernels of this file to read.
///
/// ```text
/// #[constant]
/// static WEIGHTS: [f32; 64];
///
/// WEIGHTS.copy_from(&weights)?;     // on the host
/// let w = WEIGHTS[i];               // in a kernel
/// ```
#[doc(alias = "__constant__")]
#[proc_macro_attribute]
pub fn constant(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(|| {
        refuse_options(options)?;
        let module = Built::for_item(&item.clone().into()).module();
        let Constant { item, element, len } = Constant::parse(item.into())?;
        let syn::ForeignItemStatic { attrs, vis, ident, ty, .. } = item;
        let name = ident.to_string();
        Ok(quote! {
            #(#attrs)*
            #vis static #ident: ::warplab::Constant<#element, { #len }> = {
                assert!(matches!(size_of::<#ty>(), 1..=65_536), "constant memory holds 1 to 65,536 bytes");
                ::warplab::Constant { name: #name, module: &#module, element: ::core::marker::PhantomData }
            };
        })
    })
}

fn expand(expansion: impl FnOnce() -> Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion().unwrap_or_else(Error::into_compile_error).into()
}

fn refuse_options(options: TokenStream) -> Result<()> {
    if options.is_empty() {
        return Ok(());
    }
    Err(Error::new_spanned(
        proc_macro2::TokenStream::from(options),
        "this attribute takes no options",
    ))
}
