//! The special-function units: a few cycles each, and a few bits less accurate than `x.sin()` and
//! its kin. The emulator's results have errors of the same size, though not the same bits.

use core::f32::consts::LOG2_E;

use crate::backend::{Approximate, approximate};

/// The sine, to about 2^-21 absolute for angles within ±π. The error grows with the angle.
#[doc(alias = "__sinf")]
#[inline(always)]
pub fn sin(radians: f32) -> f32 {
    approximate(Approximate::Sin, radians)
}

/// The cosine, to about 2^-21 absolute for angles within ±π. The error grows with the angle.
#[doc(alias = "__cosf")]
#[inline(always)]
pub fn cos(radians: f32) -> f32 {
    approximate(Approximate::Cos, radians)
}

/// e^x, to about 2 + 1.2·|x| units in the last place.
#[doc(alias = "__expf")]
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// 2^x, to 2 units in the last place.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    approximate(Approximate::Exp2, x)
}

/// The square root, to 2 units in the last place.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    approximate(Approximate::Sqrt, x)
}

/// 1/√x, to 2 units in the last place.
#[doc(alias = "rsqrtf")]
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    approximate(Approximate::Rsqrt, x)
}
