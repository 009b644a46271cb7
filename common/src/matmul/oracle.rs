//! The true product, in `f64` on the CPU.

use ndarray::linalg::general_mat_mul;
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, Axis};

/// Rows of the result for one thread to do at a time.
const BAND: usize = 128;

/// Each element of a product, row by row.
pub struct Truth {
    /// The sum of its terms.
    pub values: Vec<f64>,
    /// The sum of their magnitudes, which rounding errors grow with.
    pub magnitudes: Vec<f64>,
}

/// The product of the row-major `m`×`k` matrix `a` and `k`×`n` matrix `b`.
///
/// # Panics
///
/// If a length does not match its shape.
pub fn product(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Truth {
    let a = ArrayView2::from_shape((m, k), a).expect("`a` is M×K");
    let b = ArrayView2::from_shape((k, n), b).expect("`b` is K×N");
    let multiply = |convert: fn(f32) -> f64| {
        let (b, mut c) = (b.mapv(convert), Array2::zeros((m, n)));
        let bands = c
            .axis_chunks_iter_mut(Axis(0), BAND)
            .into_par_iter()
            .zip(a.axis_chunks_iter(Axis(0), BAND));
        bands.for_each(|(mut c, a)| general_mat_mul(1.0, &a.mapv(convert), &b, 0.0, &mut c));
        c.into_raw_vec_and_offset().0
    };
    Truth { values: multiply(f64::from), magnitudes: multiply(|value| value.abs().into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_worked_by_hand() {
        let truth = product(&[1.0, -2.0, 3.0, 4.0, 5.0, 6.0], &[7.0, 8.0, -9.0], 2, 1, 3);
        assert_eq!((truth.values, truth.magnitudes), (vec![-36.0, 14.0], vec![50.0, 122.0]));
    }
}
