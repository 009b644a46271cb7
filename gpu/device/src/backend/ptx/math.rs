//! Floating-point functions on a GPU.

use crate::backend::Approximate;
#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

#[inline(always)]
pub fn approximate(function: Approximate, x: f32) -> f32 {
    macro_rules! unit {
        ($name:literal) => {{
            let result: f32;
            // SAFETY: it is arithmetic on registers.
            unsafe {
                asm!(concat!($name, ".approx.ftz.f32 {}, {};"), out(reg32) result, in(reg32) x, options(nostack, nomem, pure));
            }
            result
        }};
    }
    match function {
        Approximate::Sin => unit!("sin"),
        Approximate::Cos => unit!("cos"),
        Approximate::Exp2 => unit!("ex2"),
        Approximate::Sqrt => unit!("sqrt"),
        Approximate::Rsqrt => unit!("rsqrt"),
    }
}

/// Each row is a method, with what computes it for `f32` and for `f64`: an instruction, a
/// function of `trig.rs`, or one of the `libm` that comes with `rust-src`.
macro_rules! float_math {
    ($($method:ident($($argument:ident),*) = $library:ident::{$single:ident, $double:ident};)*) => {
        /// The methods that `std` gives to floats and `core` does not.
        pub trait FloatMath: Copy {
            $(fn $method(self $(, $argument: Self)*) -> Self;)*
            fn sin_cos(self) -> (Self, Self);
            fn fract(self) -> Self;
            fn powi(self, exponent: i32) -> Self;
        }
        float_math!(f32: $($method($($argument),*) = $library::$single;)*);
        float_math!(f64: $($method($($argument),*) = $library::$double;)*);
    };
    ($float:ty: $($method:ident($($argument:ident),*) = $library:ident::$function:ident;)*) => {
        impl FloatMath for $float {
            $(
                #[inline(always)]
                fn $method(self $(, $argument: Self)*) -> Self {
                    cfg_select! {
                        target_arch = "nvptx64" => { $library::$function(self $(, $argument)*) }
                        _ => { unreachable!("this build is only type-checked") }
                    }
                }
            )*

            #[inline(always)]
            fn sin_cos(self) -> (Self, Self) {
                (FloatMath::sin(self), FloatMath::cos(self))
            }

            #[inline(always)]
            fn fract(self) -> Self {
                self - FloatMath::trunc(self)
            }

            #[inline(always)]
            fn powi(self, exponent: i32) -> Self {
                let (mut power, mut square, mut rest): (Self, _, _) = (1.0, self, exponent.unsigned_abs());
                while rest > 0 {
                    if rest % 2 == 1 {
                        power *= square;
                    }
                    (square, rest) = (square * square, rest / 2);
                }
                if exponent < 0 { 1.0 / power } else { power }
            }
        }
    };
}

use core::intrinsics;

#[cfg(target_arch = "nvptx64")]
use super::trig;

float_math! {
    sqrt() = intrinsics::{sqrtf32, sqrtf64};
    mul_add(factor, addend) = intrinsics::{fmaf32, fmaf64};
    floor() = intrinsics::{floorf32, floorf64};
    ceil() = intrinsics::{ceilf32, ceilf64};
    trunc() = intrinsics::{truncf32, truncf64};
    round() = intrinsics::{roundf32, roundf64};
    round_ties_even() = intrinsics::{round_ties_even_f32, round_ties_even_f64};
    sin() = trig::{sinf, sin};
    cos() = trig::{cosf, cos};
    tan() = trig::{tanf, tan};
    tanh() = libm::{tanhf, tanh};
    atan2(x) = libm::{atan2f, atan2};
    exp() = libm::{expf, exp};
    exp2() = libm::{exp2f, exp2};
    ln() = libm::{logf, log};
    log2() = libm::{log2f, log2};
    powf(exponent) = libm::{powf, pow};
    hypot(other) = libm::{hypotf, hypot};
}
