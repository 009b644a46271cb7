//! `shared!` and `dynamic_shared!`.
//!
//! Only those at a kernel's top level are expanded: in a function that is inlined twice, or in an
//! unrolled loop, a GPU would allocate the memory twice. Any other meets the macro's own error.

use syn::{Block, Error, Expr, Pat, Result, Stmt, Type, parse_quote_spanned};

use super::{is_named, start_of};

pub fn declarations(body: &mut Block) -> Result<()> {
    let mut has_dynamic = false;
    for (ordinal, statement) in body.stmts.iter_mut().enumerate() {
        let Stmt::Local(syn::Local { pat, init: Some(init), .. }) = statement else { continue };
        let Expr::Macro(syn::ExprMacro { mac: call, .. }) = &*init.expr else { continue };
        let (name, span) = (name_of(pat), start_of(call));
        if is_named(call, "shared") {
            let array: Type = call.parse_body()?;
            *init.expr = parse_quote_spanned!(span=> ::warplab::__private::declared_shared::<#array, _>(#ordinal, #name));
        } else if is_named(call, "dynamic_shared") {
            if std::mem::replace(&mut has_dynamic, true) {
                let message =
                    "a kernel has one launch-sized array; divide it with `slice` and `cast`";
                return Err(Error::new_spanned(call, message));
            }
            let element: Type = call.parse_body()?;
            *init.expr =
                parse_quote_spanned!(span=> ::warplab::__private::launch_shared::<#element>(#name));
        }
    }
    Ok(())
}

fn name_of(pattern: &Pat) -> String {
    match pattern {
        Pat::Ident(binding) => binding.ident.to_string(),
        Pat::Type(typed) => name_of(&typed.pat),
        _ => "shared".to_owned(),
    }
}
