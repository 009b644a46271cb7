//! `gpu_printf!` on a GPU.
//!
//! The driver wants a C format in static memory. The macro knows the text, and only the compiler
//! knows the arguments' types, so the two are put together here, while compiling.

use crate::Printable;

/// A C format of `LEN` bytes, with its final zero, in which each conversion is three bytes: `\x01`s
/// to be filled in from the argument's type, or `\x02`s for hexadecimal.
pub trait Template<const LEN: usize> {
    const TEXT: &'static str;
}

/// An argument followed by the others, or by `()`: laid out as `vprintf` reads them.
#[repr(C)]
pub struct Argument<T: Printable, Rest>(T::Wide, Rest);

impl<T: Printable, Rest> Argument<T, Rest> {
    #[inline(always)]
    pub fn new(value: T, rest: Rest) -> Self {
        Self(value.widened(), rest)
    }
}

/// The conversion of one argument, and of those after it.
pub struct Conversions(&'static str, Option<&'static Conversions>);

pub trait Arguments {
    const CONVERSIONS: Option<&'static Conversions>;
}

impl Arguments for () {
    const CONVERSIONS: Option<&'static Conversions> = None;
}

impl<T: Printable, Rest: Arguments> Arguments for Argument<T, Rest> {
    const CONVERSIONS: Option<&'static Conversions> =
        Some(&Conversions(T::CONVERSION, Rest::CONVERSIONS));
}

const fn c_format<const LEN: usize>(
    template: &str,
    mut conversions: Option<&Conversions>,
) -> [u8; LEN] {
    let (template, mut format) = (template.as_bytes(), [0; LEN]);
    let (mut read, mut written) = (0, 0);
    while read < template.len() {
        let (text, consumed): (&[u8], _) = match (template[read], conversions) {
            (marker @ (1 | 2), Some(Conversions(conversion, rest))) => {
                conversions = *rest;
                (if marker == 1 { conversion.as_bytes() } else { b"llx" }, 3)
            }
            _ => (core::slice::from_ref(&template[read]), 1),
        };
        format.split_at_mut(written).1.split_at_mut(text.len()).0.copy_from_slice(text);
        (read, written) = (read + consumed, written + text.len());
    }
    format
}

#[inline(always)]
pub fn print<F: Template<LEN>, const LEN: usize, A: Arguments>(arguments: A) {
    unsafe extern "C" {
        fn vprintf(format: *const u8, arguments: *const u8) -> i32;
    }
    let format: &'static [u8; LEN] = const { &c_format(F::TEXT, A::CONVERSIONS) };
    // SAFETY: the format ends in a zero, and has one conversion of the right type for each argument.
    unsafe { vprintf(format.as_ptr(), (&raw const arguments).cast()) };
}
