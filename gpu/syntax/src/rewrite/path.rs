//! A path into an array, such as `bodies[i].position[2]`, as a chain of method calls.
//!
//! Each step but the last only narrows the place, so nothing else of the element is touched.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident, Member, Type, parse_quote_spanned};

use super::shared::Declared;
use super::tokens::start_of;

/// What is done at the end of a path.
pub enum Access {
    Load,
    /// With the value.
    Store(TokenStream),
    /// With a closure that changes the value.
    Update(TokenStream),
}

enum Step {
    Index(Box<Expr>),
    Field(Member),
}

pub struct Path {
    /// What the first index applies to.
    pub root: Expr,
    /// The root's type, if it is one of the kernel's `shared!` arrays and the first index may name a row.
    declared_as: Option<Type>,
    steps: Vec<Step>,
}

impl Path {
    /// `None` unless `expr` is an indexed element, or a part of one.
    pub fn of(expr: &Expr, declared: &[Declared]) -> Option<Self> {
        match expr {
            Expr::Index(element) if !matches!(*element.index, Expr::Range(_)) => {
                let mut path = Self::of(&element.expr, declared).unwrap_or_else(|| {
                    let is_root = |array: &&Declared| matches!(&*element.expr, Expr::Path(root) if root.path.is_ident(&array.name));
                    let array = declared.iter().find(is_root).filter(|_| !matches!(*element.index, Expr::Tuple(_)));
                    let declared_as = array.map(|array| array.array.clone());
                    Self { root: (*element.expr).clone(), declared_as, steps: Vec::new() }
                });
                path.steps.push(Step::Index(element.index.clone()));
                Some(path)
            }
            Expr::Field(field) => {
                let mut path = Self::of(&field.base, declared)?;
                path.steps.push(Step::Field(field.member.clone()));
                Some(path)
            }
            Expr::Paren(inner) => Self::of(&inner.expr, declared),
            _ => None,
        }
    }

    pub fn span(&self) -> Span {
        start_of(&self.root)
    }

    pub fn indices(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.steps.iter_mut().filter_map(|step| match step {
            Step::Index(index) => Some(&mut **index),
            Step::Field(_) => None,
        })
    }

    /// Moves the indices into the `let`s that it returns: they may read what the path is to change.
    pub fn hoist_indices(&mut self) -> TokenStream {
        let span = self.span();
        let lets = self.indices().enumerate().map(|(position, index)| {
            let name = format_ident!("__index_{position}", span = span);
            let value = std::mem::replace(index, parse_quote_spanned!(span=> #name));
            quote_spanned!(span=> let #name = #value;)
        });
        lets.collect()
    }

    /// The calls that make the access. Those of a load give something to dereference.
    pub fn calls(self, access: Access) -> Expr {
        let span = self.span();
        let call = |receiver: Expr, method: &str, rest: TokenStream| {
            let method = Ident::new(method, span);
            let mut call: ExprMethodCall = parse_quote_spanned!(span=> receiver.#method #rest);
            *call.receiver = receiver;
            Expr::MethodCall(call)
        };
        let (suffix, mutability) = match access {
            Access::Load => ("", None),
            _ => ("_mut", Some(quote_spanned!(span=> mut))),
        };
        let (verb, operand) = match access {
            Access::Load => ("load", None),
            Access::Store(value) => ("store", Some(value)),
            Access::Update(closure) => ("update", Some(closure)),
        };

        let Self { root: mut place, mut declared_as, steps } = self;
        let mut steps = steps.into_iter().peekable();
        while let Some(step) = steps.next() {
            place = match (step, declared_as.take()) {
                (Step::Index(index), Some(array)) => call(
                    place,
                    &format!("declared_part{suffix}"),
                    quote_spanned!(span=> ::<#array, _>(#index)),
                ),
                (Step::Index(index), None) if steps.peek().is_none() => {
                    let operand = operand.map(|operand| quote!(, #operand));
                    return call(
                        place,
                        &format!("index_{verb}"),
                        quote_spanned!(span=> (#index #operand)),
                    );
                }
                (Step::Index(index), None) => {
                    call(place, &format!("index_part{suffix}"), quote_spanned!(span=> (#index)))
                }
                (Step::Field(member), _) => {
                    let field = quote_spanned!(span=> (#[inline(always)] |__whole| &#mutability __whole.#member));
                    call(place, &format!("part_field{suffix}"), field)
                }
            };
        }
        call(place, &format!("part_{verb}"), quote_spanned!(span=> (#operand)))
    }
}
