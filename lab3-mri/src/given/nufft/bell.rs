//! The bell: the smooth bump into which a sample is spread, and what undoes it.
//!
//! Papers call it the spreading kernel. Ours is 2^p(d²) at a distance of d cells, for a polynomial p. With
//! p's first two terms alone it would be a Gaussian. The others make its flanks fall faster.

use std::f64::consts::TAU;

use warplab::prelude::*;

/// The cells that a sample reaches along each axis.
pub const WIDTH: usize = 8;
/// Of those, the ones before the cell in which it lies.
pub const BEFORE: usize = WIDTH / 2 - 1;

/// p, from its constant term on. That term makes the area 1. The others are a least-squares fit, for the
/// least error of one sample's image over all offsets, on a mesh that is 1.5 times as long as the grid.
const POLYNOMIAL: [f32; 7] = [
    -1.269_462,
    -0.743_568_54,
    -1.184_490_9e-2,
    -3.544_34e-4,
    -2.214_375e-5,
    7.476_173e-7,
    -1.261_768_5e-7,
];

/// The bell's heights at the cells that a sample reaches along one axis. The sample lies `offset`, from 0
/// to 1, past cell [`BEFORE`] of them.
#[device]
pub fn heights(offset: f32) -> [f32; WIDTH] {
    let mut heights = [0.0; WIDTH];
    #[unroll]
    for cell in 0..WIDTH {
        heights[cell] = fast::exp2(exponent(cell as f32 - BEFORE as f32 - offset));
    }
    heights
}

#[device]
fn exponent(distance: f32) -> f32 {
    let mut sum = POLYNOMIAL[POLYNOMIAL.len() - 1];
    #[unroll]
    for power in (0..POLYNOMIAL.len() - 1).rev() {
        sum = sum.mul_add(distance * distance, POLYNOMIAL[power]);
    }
    sum
}

/// What undoes the spreading at a frequency, in turns for each cell: one over the bell's Fourier transform.
pub fn correction(frequency: f64) -> f32 {
    // The bell is even, so half of it will do. It is smooth, so the midpoint rule is very accurate.
    const POINTS: u16 = 64;
    let step = WIDTH as f64 / 2.0 / f64::from(POINTS);
    let term = |point| {
        let distance = (f64::from(point) + 0.5) * step;
        f64::from(exponent(distance as f32)).exp2() * (TAU * frequency * distance).cos()
    };
    (2.0 * step * (0..POINTS).map(term).sum::<f64>()).recip() as f32
}
