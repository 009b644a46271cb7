//! Transforms of a few values, in registers: output p is Σ values[q]·e^{+2πi·pq/R}.

use std::f32::consts::FRAC_1_SQRT_2;

use warplab::prelude::*;

use crate::given::problem::times;

/// The real and the imaginary part.
pub type Complex = [f32; 2];

/// Transforms the first `R` values, where `R` is 2, 3, 4 or 8.
#[device]
pub fn butterfly<const R: usize>(values: [Complex; 8]) -> [Complex; 8] {
    let [a, b, c, d, e, f, g, h] = values;
    match R {
        2 => [plus(a, b), minus(a, b), c, d, e, f, g, h],
        3 => {
            let [a, b, c] = of_three(a, b, c);
            [a, b, c, d, e, f, g, h]
        }
        4 => {
            let [a, b, c, d] = of_four(a, b, c, d);
            [a, b, c, d, e, f, g, h]
        }
        _ => join_halves(of_four(a, c, e, g), of_four(b, d, f, h)),
    }
}

#[device]
fn of_three(a: Complex, b: Complex, c: Complex) -> [Complex; 3] {
    const SINE_OF_A_THIRD: f32 = 0.866_025_4;
    let middle = minus(a, scaled(plus(b, c), 0.5));
    let side = times_i(scaled(minus(b, c), SINE_OF_A_THIRD));
    [plus(a, plus(b, c)), plus(middle, side), minus(middle, side)]
}

#[device]
fn of_four(a: Complex, b: Complex, c: Complex, d: Complex) -> [Complex; 4] {
    let (even, odd) = ([plus(a, c), minus(a, c)], [plus(b, d), times_i(minus(b, d))]);
    [plus(even[0], odd[0]), plus(even[1], odd[1]), minus(even[0], odd[0]), minus(even[1], odd[1])]
}

/// The transform of eight values, from those of the even and of the odd ones.
#[device]
fn join_halves(even: [Complex; 4], odd: [Complex; 4]) -> [Complex; 8] {
    const EIGHTH: Complex = [FRAC_1_SQRT_2; 2];
    let turned = [odd[0], times(odd[1], EIGHTH), times_i(odd[2]), times_i(times(odd[3], EIGHTH))];
    let mut joined = [[0.0; 2]; 8];
    #[unroll]
    for p in 0..4 {
        joined[p] = plus(even[p], turned[p]);
        joined[p + 4] = minus(even[p], turned[p]);
    }
    joined
}

#[device]
fn plus(a: Complex, b: Complex) -> Complex {
    [a[0] + b[0], a[1] + b[1]]
}

#[device]
fn minus(a: Complex, b: Complex) -> Complex {
    [a[0] - b[0], a[1] - b[1]]
}

#[device]
fn times_i(a: Complex) -> Complex {
    [-a[1], a[0]]
}

/// A complex number times a real one.
#[device]
pub fn scaled(a: Complex, factor: f32) -> Complex {
    [a[0] * factor, a[1] * factor]
}
