//! `#[unroll]` and `#[unroll(N)]` on a `for` loop. The emulator runs the loop as it stands.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Error, Expr, ExprForLoop, Lifetime, Meta, RangeLimits, Result, parse_quote,
    parse_quote_spanned,
};

use crate::Target;

pub fn apply(expr: &mut Expr, target: Target) -> Result<()> {
    let for_loop = match expr {
        Expr::ForLoop(for_loop) => for_loop,
        Expr::While(syn::ExprWhile { attrs, .. }) | Expr::Loop(syn::ExprLoop { attrs, .. }) => {
            let misplaced = |attribute| {
                Err(Error::new_spanned(attribute, "`#[unroll]` belongs on a `for` loop"))
            };
            return take_attribute(attrs).map_or(Ok(()), misplaced);
        }
        _ => return Ok(()),
    };
    let Some(attribute) = take_attribute(&mut for_loop.attrs) else { return Ok(()) };
    let copies: Option<Expr> = match attribute.meta {
        Meta::Path(_) => None,
        _ => Some(attribute.parse_args()?),
    };
    let ExprForLoop { pat, expr: items, body, label, for_token, .. } = for_loop;

    let mut body = body.clone();
    let mut exits = Exits {
        own_label: label.as_ref().map(|label| &label.name),
        inner_labels: Vec::new(),
        depth: 0,
        error: None,
    };
    exits.visit_block_mut(&mut body);
    exits.error.map_or(Ok(()), Err)?;

    let calls = match copies {
        None => {
            let count = count_of(items)?;
            quote!(::warplab::__repeat!({ let count: usize = #count; count }, __items, __body);)
        }
        Some(copies) => quote! {
            while __items.size_hint().0 >= const { let copies: usize = #copies; assert!(copies > 0); copies } {
                ::warplab::__repeat!({ let count: usize = #copies; count }, __items, __body);
            }
            for __item in __items {
                __body(__item);
            }
        },
    };
    if target == Target::Gpu {
        *expr = parse_quote_spanned!(for_token.span=> {
            let mut __items = ::core::iter::IntoIterator::into_iter(#items);
            let mut __body = ::warplab::__private::body_for(&__items, #[inline(always)] |#pat| #body);
            #calls
        });
    }
    Ok(())
}

fn take_attribute(attributes: &mut Vec<Attribute>) -> Option<Attribute> {
    let position = attributes.iter().position(|attribute| attribute.path().is_ident("unroll"))?;
    Some(attributes.remove(position))
}

/// The number of `items`, as a constant expression.
fn count_of(items: &Expr) -> Result<TokenStream> {
    match items {
        Expr::Paren(inner) => count_of(&inner.expr),
        Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
            let last = usize::from(matches!(limits, RangeLimits::Closed(_)));
            Ok(quote!(((#end) as isize + #last as isize - (#start) as isize) as usize))
        }
        Expr::MethodCall(call) if call.method == "rev" || call.method == "enumerate" => {
            count_of(&call.receiver)
        }
        Expr::MethodCall(call) if call.method == "step_by" => {
            let (count, step) = (count_of(&call.receiver)?, &call.args);
            Ok(quote!((#count).div_ceil(#step)))
        }
        _ => Err(Error::new_spanned(
            items,
            "`#[unroll]` needs a range with constant ends, such as `0..TILE`; `#[unroll(4)]` takes any loop",
        )),
    }
}

/// The loop's body becomes a closure: `continue` turns into `return`, and other exits are refused.
struct Exits<'a> {
    own_label: Option<&'a Lifetime>,
    inner_labels: Vec<syn::Ident>,
    /// The loops entered since the unrolled one.
    depth: usize,
    error: Option<Error>,
}

impl Exits<'_> {
    fn stays_inside(&self, label: Option<&Lifetime>) -> bool {
        label.map_or(self.depth > 0, |label| self.inner_labels.contains(&label.ident))
    }

    fn is_own(&self, label: Option<&Lifetime>) -> bool {
        label.is_none_or(|label| self.own_label.is_some_and(|own| own.ident == label.ident))
    }
}

impl VisitMut for Exits<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Closure(_) => {}
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => {
                self.depth += 1;
                visit_mut::visit_expr_mut(self, expr);
                self.depth -= 1;
            }
            Expr::Break(exit) if self.stays_inside(exit.label.as_ref()) => {}
            Expr::Continue(exit) if self.stays_inside(exit.label.as_ref()) => {}
            Expr::Continue(exit) if self.is_own(exit.label.as_ref()) => {
                *expr = parse_quote!(return)
            }
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) | Expr::Try(_) => {
                let message = "an unrolled loop cannot be left early; put an `if` around the rest of its body";
                self.error = Some(Error::new(super::tokens::start_of(expr), message));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_label_mut(&mut self, label: &mut syn::Label) {
        self.inner_labels.push(label.name.ident.clone());
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
