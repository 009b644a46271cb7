//! `gpu_printf!`: one format, as Rust's for the emulator and as C's for the GPU.

use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, Ident, Lit, Macro, Result, Token, parse_quote_spanned};

use super::tokens::start_of;
use crate::Target;

/// CUDA's limit.
const MAX_ARGUMENTS: usize = 32;

#[derive(Debug, Default, PartialEq)]
struct Format {
    rust: String,
    /// With each conversion left as a marker, for the device crate to fill in from its type.
    c: String,
    /// For each placeholder, the variable that it names, if any.
    names: Vec<Option<String>>,
}

pub fn expand(call: &Macro, target: Target, rewriter: &mut impl VisitMut) -> Result<Expr> {
    let mut given =
        call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter();
    let Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. })) = given.next() else {
        return Err(Error::new_spanned(call, "`gpu_printf!` starts with a string literal"));
    };
    let refuse = |message: &str| Error::new(text.span(), message);
    let format = parse(&text.value()).map_err(refuse)?;

    let mut arguments = Vec::new();
    for name in &format.names {
        let mut argument = match name {
            None => given
                .next()
                .ok_or_else(|| refuse("the format has more `{}` than there are arguments"))?,
            Some(name) => {
                let mut name: Ident = syn::parse_str(name)
                    .map_err(|_| refuse("only a variable's name can stand in `{}`"))?;
                name.set_span(text.span());
                parse_quote_spanned!(text.span()=> #name)
            }
        };
        rewriter.visit_expr_mut(&mut argument);
        arguments.push(argument);
    }
    if let Some(surplus) = given.next() {
        let message =
            "the format has no `{}` for this argument (it is Rust's format, without `%d`)";
        return Err(Error::new_spanned(surplus, message));
    }

    let (span, Format { rust, c, .. }) = (start_of(call), format);
    Ok(match target {
        Target::Emulator => parse_quote_spanned!(span=>
            ::warplab::__private::print(::std::format_args!(#rust #(, ::warplab::__private::Printed::new(#arguments))*))
        ),
        Target::Gpu => {
            let len = c.len() + 1;
            let list = (arguments.iter().rev()).fold(
                quote!(()),
                |rest, argument| quote!(::warplab::__private::Argument::new(#argument, #rest)),
            );
            parse_quote_spanned!(span=> {
                struct __Format;
                impl ::warplab::__private::Template<#len> for __Format {
                    const TEXT: &'static str = #c;
                }
                ::warplab::__private::print::<__Format, #len, _>(#list)
            })
        }
    })
}

fn parse(text: &str) -> std::result::Result<Format, &'static str> {
    let mut format = Format::default();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        let mut consumed = next.len_utf8();
        match next {
            '\0'..='\x02' => return Err("a GPU cannot print this control character"),
            '{' | '}' if rest[1..].starts_with(next) => {
                format.rust.extend([next, next]);
                format.c.push(next);
                consumed = 2;
            }
            '{' => {
                let (placeholder, _) = rest[1..]
                    .split_once('}')
                    .ok_or("a `{` is not closed; write `{{` to print one")?;
                add_placeholder(&mut format, placeholder)?;
                consumed = placeholder.len() + 2;
            }
            '}' => return Err("a `}` closes nothing; write `}}` to print one"),
            _ => {
                format.rust.push(next);
                format.c.extend(std::iter::repeat_n(next, if next == '%' { 2 } else { 1 }));
            }
        }
        rest = &rest[consumed..];
    }
    if format.names.len() > MAX_ARGUMENTS {
        return Err("a GPU prints at most 32 values in one call");
    }
    Ok(format)
}

fn add_placeholder(
    format: &mut Format,
    placeholder: &str,
) -> std::result::Result<(), &'static str> {
    let (name, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
    let (layout, marker) = spec.strip_suffix('x').map_or((spec, "\x01"), |layout| (layout, "\x02"));
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_supported = match layout.split_once('.') {
        Some((width, precision)) => {
            is_number(width) && is_number(precision) && !precision.is_empty()
        }
        None => is_number(layout),
    };
    if !is_supported {
        return Err("a GPU knows only a width, a precision and `x`, as in `{:8.3}` or `{:08x}`");
    }
    format.rust += &format!("{{:{spec}}}");
    format.c += &format!("%{layout}{}", marker.repeat(3));
    format.names.push((!name.is_empty()).then(|| name.to_owned()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_is_translated_for_both_sides() {
        let expected = Format {
            rust: "é {{{:}}} 5% {:8.3} {:08x}".to_owned(),
            c: "é {%\x01\x01\x01} 5%% %8.3\x01\x01\x01 %08\x02\x02\x02".to_owned(),
            names: vec![None, Some("sum".to_owned()), None],
        };
        assert_eq!(parse("é {{{}}} 5% {sum:8.3} {:08x}"), Ok(expected));
    }

    #[test]
    fn what_a_gpu_cannot_print_is_refused() {
        for text in ["{", "}", "{:?}", "{:>5}", "{:.}", "\0", &"{}".repeat(33)] {
            assert!(parse(text).is_err(), "{text:?}");
        }
    }
}
