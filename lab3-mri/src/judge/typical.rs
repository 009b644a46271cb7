//! The error that a non-uniform FFT typically leaves in a voxel, if the samples are random. It is far below
//! the worst case, since independent errors add up as their squares. The manual derives it.

use common::compare::UNIT_ROUNDOFF;
use rustfft::num_complex::Complex64;

use super::worst_case::{NUFFT_ROUNDINGS, SINE_ERROR, from_centre, gain};
use crate::recon::indices;

/// The squares of the bell's heights along one axis add up to less than this.
pub const BELL_SQUARES: f64 = 0.3;

/// A bound on the root mean square, over all offsets, of the bell's error along one axis. `from_centre` is 1
/// at the image's edge.
pub fn bell_error(from_centre: f64) -> f64 {
    1.7e-6 + 8e-6 * from_centre.powi(32)
}

/// All that the typical error depends on.
pub struct Typical {
    pub shape: [usize; 3],
    /// Σ|w|²: the mean square of a sum whose angles are random.
    pub energy: f64,
    /// |Σw|: the height of Q's peak.
    pub peak: f64,
    /// The terms in the sum of the fullest cell.
    pub crowd: f64,
}

impl Typical {
    /// The mean square of the error of a voxel whose true sum is `truth`.
    pub fn square_at(&self, voxel: usize, truth: Complex64) -> f64 {
        let Self { shape, energy, peak, crowd } = *self;
        // An error that is spread evenly within ±e has a mean square of e²/3.
        let of_bell: f64 = from_centre(shape, voxel).map(|d| bell_error(d).powi(2)).iter().sum();
        let of_term = of_bell + SINE_ERROR.powi(2) / 3.0;
        let of_cell = (crowd + NUFFT_ROUNDINGS as f64) * UNIT_ROUNDOFF.powi(2) / 3.0;

        // A pass of the FFT spreads the roundings of the peak along its own axis alone.
        let share_of_peak = |axis: usize| {
            let away = indices(shape, voxel)[axis].abs_diff(shape[axis] / 2) as f64;
            (1.0 / shape[axis] as f64 + 1.0 / (1.0 + away * away)).min(1.0)
        };
        let on_mesh = energy * BELL_SQUARES.powi(if shape.contains(&1) { 2 } else { 3 })
            + peak * peak * (0..3).map(share_of_peak).product::<f64>();
        of_term * (energy + truth.norm_sqr()) + gain(shape, voxel).powi(2) * of_cell * on_mesh
    }
}
