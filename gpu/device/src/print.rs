//! Printing from a kernel.

/// Prints from a kernel. The text appears once the host has waited for the launch.
///
/// ```text
/// gpu_printf!("thread {t} has {:8.3}\n", x[t]);
/// ```
///
/// The format is Rust's, cut down to what a GPU can do: `{}` or `{name}`, then after a colon a
/// width, a `.precision`, or `x` for hexadecimal. It takes up to 32 numbers. A float has six
/// decimals unless told otherwise, and no newline is added.
#[doc(alias = "printf")]
#[macro_export]
macro_rules! gpu_printf {
    ($($format_and_arguments:tt)*) => {
        compile_error!("`gpu_printf!` belongs in a `#[kernel]` or `#[device]` function")
    };
}

/// What [`gpu_printf!`] can print: numbers, and `bool`s as 0 or 1.
#[diagnostic::on_unimplemented(
    message = "`gpu_printf!` cannot print a `{Self}`",
    note = "it prints numbers and `bool`s; print an index as `thread_idx().x`"
)]
pub trait Printable: Copy {
    /// The 64-bit type that it is printed as.
    type Wide: Copy;
    /// C's conversion for that type.
    const CONVERSION: &'static str;

    /// The value as that type.
    fn widened(self) -> Self::Wide;
}

macro_rules! printable {
    ($wide:ty, $conversion:literal: $($number:ty)*) => {$(
        impl Printable for $number {
            type Wide = $wide;
            const CONVERSION: &'static str = $conversion;

            #[inline(always)]
            fn widened(self) -> $wide {
                self as $wide
            }
        }
    )*};
}
printable!(u64, "llu": bool u8 u16 u32 u64 usize);
printable!(i64, "lld": i8 i16 i32 i64 isize);
printable!(f64, "f": f32 f64);
