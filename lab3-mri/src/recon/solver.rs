//! Conjugate gradients on the normal equations. The vectors stay on the device.

use serde::{Deserialize, Serialize};
use warplab::Result;

use super::toeplitz::Toeplitz;
use super::vectors::{Inner, Vector, mix, rescaled};

/// Q and FHd are no more accurate than this, so a smaller residual would only fit their errors.
const CONVERGED: f64 = 1e-5;

/// How to reconstruct.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Method {
    pub iterations: usize,
    pub lambda: f32,
    /// Whether W undoes the density of the samples. If not, it is 1.
    pub is_weighted: bool,
}

/// Solves (`normal` + λ)·image = `right_side`. Returns the image, and the residual's share of the right
/// side. `on_iteration` is told how many have ended.
pub fn solve(
    normal: &mut Toeplitz,
    right_side: &Vector,
    method: Method,
    mut on_iteration: impl FnMut(usize),
) -> Result<(Vector, f64)> {
    let (mut image, mut inner) = (Vector::zeroed(right_side.len())?, Inner::like(right_side)?);
    let scale = inner.product(right_side, right_side)?.sqrt();
    if scale == 0.0 {
        return Ok((image, 0.0));
    }
    // With a right side of length 1, no scanner's units can overflow an FFT.
    let mut residual = rescaled(right_side, 1.0 / scale)?;
    let (mut direction, mut square) = (rescaled(&residual, 1.0)?, 1.0);
    let mut product = common::poisoned(right_side.len())?;

    for iteration in 1..=method.iterations {
        normal.apply(&direction, method.lambda, &mut product)?;
        let curvature = inner.product(&direction, &product)?;
        // Without λ, rounding can leave a direction that the samples say nothing about.
        if curvature <= 0.0 {
            break;
        }
        mix(1.0, &mut image, square / curvature, &direction)?;
        mix(1.0, &mut residual, -square / curvature, &product)?;

        let previous = std::mem::replace(&mut square, inner.product(&residual, &residual)?);
        mix(square / previous, &mut direction, 1.0, &residual)?;
        on_iteration(iteration);
        if square.sqrt() < CONVERGED {
            break;
        }
    }
    Ok((rescaled(&image, scale)?, square.sqrt()))
}
