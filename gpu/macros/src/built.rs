//! What the build script made of the file that a macro is expanding in.

use std::env;
use std::path::Path;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use warplab_syntax::{GpuError, Handover};

pub struct Built {
    /// `None` in an editor, and in a package without the build script.
    handover: Option<Handover>,
    errors: Vec<GpuError>,
    /// Those of the item's tokens, in order.
    spans: Vec<Span>,
}

impl Built {
    pub fn for_item(item: &TokenStream) -> Self {
        let mut spans = Vec::new();
        collect_spans(item.clone(), &mut spans);
        let handover = spans.first().and_then(|span| find_handover(&span.local_file()?));
        let errors = handover.as_ref().map(Handover::errors).unwrap_or_default();
        Self { handover, errors, spans }
    }

    /// An expression for the file's `Module`.
    pub fn module(&self) -> TokenStream {
        match self
            .handover
            .as_ref()
            .and_then(|handover| handover.module().to_str().map(str::to_owned))
        {
            Some(path) => quote!(include!(#path)),
            None => quote!(::warplab::__private::Module {
                file: file!(),
                arch: "sm_70",
                ptx: Err("its package's build script must call `warplab_build::compile_kernels()`"),
            }),
        }
    }

    pub fn lacks_kernel(&self, name: &str) -> bool {
        self.handover
            .as_ref()
            .is_some_and(|handover| !handover.kernels().iter().any(|found| found == name))
    }

    /// Raises the GPU build's errors that lie in this item.
    pub fn errors_inside(&self) -> TokenStream {
        let raised = self.errors.iter().filter_map(|error| {
            let at =
                |span: &&Span| Some((span.start().line, span.start().column)) == error.position;
            Some(raise(*self.spans.iter().find(at)?, &error.message))
        });
        raised.collect()
    }

    /// Raises those that lie in no item, at `span`, if `kernel` is the file's first.
    pub fn errors_outside(&self, kernel: &str, span: Span) -> TokenStream {
        let is_first = self.handover.as_ref().is_some_and(|handover| {
            handover.kernels().first().is_some_and(|first| first == kernel)
        });
        let outside = self.errors.iter().filter(|error| is_first && error.position.is_none());
        outside.map(|error| raise(span, &error.message)).collect()
    }
}

fn find_handover(file: &Path) -> Option<Handover> {
    let package = Path::new(&env::var_os("CARGO_MANIFEST_DIR")?).canonicalize().ok()?;
    let file = file.canonicalize().ok()?;
    let handover =
        Handover::new(Path::new(&env::var_os("OUT_DIR")?), file.strip_prefix(package).ok()?);
    handover.module().is_file().then_some(handover)
}

fn collect_spans(tokens: TokenStream, spans: &mut Vec<Span>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                spans.push(group.span_open());
                collect_spans(group.stream(), spans);
                spans.push(group.span_close());
            }
            _ => spans.push(token.span()),
        }
    }
}

/// A compile error that appears only once the crate has no other.
///
/// An ordinary mistake fails the GPU build too, and rustc's own report of it is the better one. So
/// this error is a constant in a generic function, which is evaluated after all type checking.
fn raise(span: Span, message: &str) -> TokenStream {
    let message = format!("this cannot be compiled for the GPU: {message}")
        .replace('{', "{{")
        .replace('}', "}}");
    let failure = quote_spanned!(span=> const { panic!(#message) });
    quote! {
        const _: () = {
            fn gpu_build<Failed>() {
                #failure
            }
            #[used]
            static GPU_BUILD: fn() = gpu_build::<()>;
        };
    }
}
