//! The accurate sine, cosine and tangent of an `f32`. Those of `libm` compute in `f64`, which a consumer card does at a
//! 64th of the speed.

use core::f32::consts::{FRAC_2_PI, FRAC_PI_2};

/// Those of an `f64` are the library's.
pub use libm::{cos, sin, tan};

use super::FloatMath;

/// Beyond this angle, which is rare, three numbers do not hold enough of π/2. Then `libm` does the work.
const LARGEST: f32 = 100_000.0;
/// Each is the nearest `f32` to what those before it leave of π/2.
const QUARTER_TURN: [f32; 3] = [FRAC_PI_2, -4.371_139e-8, -1.715_124_5e-15];

/// Taylor's coefficients after the first. Within ±π/4, the next term is far below the last bit.
const SINE: [f32; 4] = [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0];
const COSINE: [f32; 5] = [-1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_320.0, -1.0 / 3_628_800.0];

#[inline(always)]
pub fn sinf(x: f32) -> f32 {
    let (sin, _) = of_modest_angle(x);
    if x.abs() > LARGEST { libm::sinf(x) } else { sin }
}

#[inline(always)]
pub fn cosf(x: f32) -> f32 {
    let (_, cos) = of_modest_angle(x);
    if x.abs() > LARGEST { libm::cosf(x) } else { cos }
}

#[inline(always)]
pub fn tanf(x: f32) -> f32 {
    let (sin, cos) = of_modest_angle(x);
    if x.abs() > LARGEST { libm::tanf(x) } else { sin / cos }
}

/// The sine and the cosine.
#[inline(always)]
fn of_modest_angle(x: f32) -> (f32, f32) {
    let quarters = (x * FRAC_2_PI).round_ties_even();
    // A fused multiply-add does not round its product, so the leading bits cancel exactly.
    let rest = QUARTER_TURN.iter().fold(x, |rest, &part| quarters.mul_add(-part, rest));
    let square = rest * rest;
    let sin = (rest * square).mul_add(polynomial(SINE, square), rest);
    let cos = square.mul_add(polynomial(COSINE, square), 1.0);

    let quarters = quarters as i32;
    let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    let (sin, cos) = if quarters & 2 == 0 { (sin, cos) } else { (-sin, -cos) };
    // The sums above lose the sign of a zero.
    (if x == 0.0 { x } else { sin }, cos)
}

#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let lower = coefficients[..N - 1].iter().rev();
    lower.fold(coefficients[N - 1], |sum, &coefficient| sum.mul_add(x, coefficient))
}
