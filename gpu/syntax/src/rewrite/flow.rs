//! Loops, calls and returns.
//!
//! The emulator is told of each, so that it can group a warp's accesses into requests and stop an
//! endless loop. On a GPU every call is inlined: LLVM would otherwise copy a barrier into the arms of
//! a branch, not knowing that the callee holds one.

use syn::{Attribute, Block, Expr, ExprClosure, parse_quote, parse_quote_spanned};

use super::tokens::start_of;
use crate::Target;

pub fn mark_loop(expr: &mut Expr, target: Target) {
    let (span, body) = match expr {
        _ if target == Target::Gpu => return,
        Expr::ForLoop(inner) => (inner.for_token.span, &mut inner.body),
        Expr::While(inner) => (inner.while_token.span, &mut inner.body),
        Expr::Loop(inner) => (inner.loop_token.span, &mut inner.body),
        _ => return,
    };
    body.stmts.insert(0, parse_quote_spanned!(span=> __loop.iterate();));
    *expr = parse_quote_spanned!(span=> {
        let mut __loop = ::warplab::__private::Loop::enter();
        #expr
    });
}

pub fn mark_closure(closure: &mut ExprClosure, target: Target) {
    let body = &closure.body;
    match target {
        Target::Gpu => closure.attrs.push(parse_quote!(#[inline(always)])),
        Target::Emulator => {
            closure.body = parse_quote!({ ::warplab::__private::spend_fuel(); #body })
        }
    }
}

pub fn mark_return(expr: &mut Expr, target: Target) {
    if target == Target::Emulator {
        *expr = parse_quote_spanned!(start_of(expr)=> return ::warplab::__private::leave());
    }
}

pub fn mark_call(attributes: &mut Vec<Attribute>, body: &mut Block, target: Target) {
    match target {
        Target::Gpu => {
            attributes.retain(|attribute| !attribute.path().is_ident("inline"));
            attributes.push(parse_quote!(#[inline(always)]));
        }
        Target::Emulator => {
            attributes.push(parse_quote!(#[track_caller]));
            // Inside the closure, accesses have their own positions again, not the caller's.
            *body = parse_quote!({ ::warplab::__private::Call::enter().run(|| #body) });
        }
    }
}
