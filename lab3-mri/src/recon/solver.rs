//! Conjugate gradients on the normal equations.

use rustfft::num_complex::Complex32;

use super::toeplitz::Toeplitz;

/// How to reconstruct.
#[derive(Clone, Copy)]
pub struct Method {
    pub iterations: usize,
    pub lambda: f32,
    /// Whether W undoes the density of the samples. If not, it is 1.
    pub is_weighted: bool,
}

/// Q and FHd are no more accurate than this, so a smaller residual would only fit their errors.
const CONVERGED: f64 = 1e-5;

/// Solves (`normal` + λ)·image = `right_side`. Returns the image, and the residual's share of the right
/// side. `on_iteration` is told how many have ended.
pub fn solve(
    normal: &mut Toeplitz,
    right_side: &[Complex32],
    method: Method,
    mut on_iteration: impl FnMut(usize),
) -> (Vec<Complex32>, f64) {
    let mut image = vec![Complex32::ZERO; right_side.len()];
    let scale = inner(right_side, right_side).sqrt();
    if scale == 0.0 {
        return (image, 0.0);
    }
    // With a right side of length 1, no scanner's units can overflow an FFT.
    let mut residual: Vec<_> = right_side.iter().map(|value| scaled(*value, 1.0 / scale)).collect();
    let (mut direction, mut square) = (residual.clone(), 1.0);

    for iteration in 1..=method.iterations {
        let mut product = normal.apply(&direction);
        add_multiple(&mut product, method.lambda.into(), &direction);
        let curvature = inner(&direction, &product);
        // Without λ, rounding can leave a direction that the samples say nothing about.
        if curvature <= 0.0 {
            break;
        }
        add_multiple(&mut image, square / curvature, &direction);
        add_multiple(&mut residual, -square / curvature, &product);

        let previous = std::mem::replace(&mut square, inner(&residual, &residual));
        for (direction, residual) in direction.iter_mut().zip(&residual) {
            *direction = residual + scaled(*direction, square / previous);
        }
        on_iteration(iteration);
        if square.sqrt() < CONVERGED {
            break;
        }
    }
    (image.into_iter().map(|value| scaled(value, scale)).collect(), square.sqrt())
}

/// The real part of the scalar product.
fn inner(a: &[Complex32], b: &[Complex32]) -> f64 {
    let product = |a: f32, b: f32| f64::from(a) * f64::from(b);
    a.iter().zip(b).map(|(a, b)| product(a.re, b.re) + product(a.im, b.im)).sum()
}

fn scaled(value: Complex32, factor: f64) -> Complex32 {
    Complex32::new((f64::from(value.re) * factor) as f32, (f64::from(value.im) * factor) as f32)
}

fn add_multiple(sum: &mut [Complex32], factor: f64, values: &[Complex32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scaled(*value, factor));
}
