//! Two ways to e^{iθ}: on the special-function units, and on the FMA units.

use std::f32::consts::{FRAC_1_PI, PI, TAU};

use warplab::prelude::*;

/// 1.5·2²³. Floats this large are whole numbers, so adding it rounds, and leaves the whole number in the
/// low bits. `round_ties_even` would do too, but it queues for the same units as the sine.
const ROUNDER: f32 = 12_582_912.0;

/// The minimax polynomials in θ², lowest power first, for sin θ / θ and for cos θ within ±π/2. The sine
/// is off by at most 6e-7, and the cosine by 5e-8.
const SINE: [f32; 4] = [0.999_996_6, -0.166_648_28, 8.306_325e-3, -1.836_365e-4];
const COSINE: [f32; 5] =
    [0.999_999_94, -0.499_999_05, 4.166_358_5e-2, -1.385_370_4e-3, 2.315_39e-5];

/// The cosine and the sine from the special-function units, after taking off whole turns.
#[device]
pub fn by_hardware(angle: f32) -> [f32; 2] {
    let turns = angle.mul_add(1.0 / TAU, ROUNDER) - ROUNDER;
    let rest = turns.mul_add(-TAU, angle);
    [fast::cos(rest), fast::sin(rest)]
}

/// The cosine and the sine from multiply-adds alone, after taking off whole half turns. Each of those
/// negates both, so the caller must pass one factor of its product through [`flipped`].
#[device]
pub fn by_polynomials(angle: f32) -> ([f32; 2], u32) {
    let rounded = angle.mul_add(FRAC_1_PI, ROUNDER);
    let rest = (rounded - ROUNDER).mul_add(-PI, angle);
    let square = rest * rest;
    ([horner(COSINE, square), rest * horner(SINE, square)], rounded.to_bits())
}

/// `value`, negated if `half_turns` is odd. A shift and an addition are one instruction.
#[device]
pub fn flipped(value: f32, half_turns: u32) -> f32 {
    f32::from_bits(value.to_bits().wrapping_add(half_turns << 31))
}

#[device]
fn horner<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let mut value = coefficients[N - 1];
    #[unroll]
    for power in (0..N - 1).rev() {
        value = value.mul_add(x, coefficients[power]);
    }
    value
}
