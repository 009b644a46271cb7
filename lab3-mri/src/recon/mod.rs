//! From samples to a picture: all that surrounds Q and FHd, on the CPU.
//!
//! A scanner measures d(k) = ∫ρ(x)·e^{-2πi k·x} dx over the field of view. With F for that sum over the
//! voxels and W for the samples' weights, the image is the ρ that solves (FᴴWF + λ)ρ = FᴴWd. The right
//! side is FHd, and FᴴWF is a convolution with Q, both for φ = √W.

pub mod acquisition;
pub mod density;
pub mod phantom;
pub mod picture;
mod shape;
pub mod solver;
pub mod toeplitz;
pub mod trajectory;

use anyhow::Result;
use rustfft::num_complex::Complex32;

use self::acquisition::Acquisition;
pub use self::shape::{Shape, image_grid, indices};
pub use self::solver::Method;
use self::toeplitz::Toeplitz;
use crate::input::{Input, Voxels};

/// Two images from the same samples. With several coils each is their root sum of squares.
pub struct Images {
    /// FᴴWd.
    pub adjoint: Vec<Complex32>,
    pub solution: Vec<Complex32>,
    /// The largest relative residual of any coil's equations.
    pub residual: f64,
}

/// `sum` computes Q or FHd. `on_iteration` is told the coil and the iteration that has ended.
pub fn reconstruct(
    scan: &Acquisition,
    method: Method,
    mut sum: impl FnMut(&Input) -> Result<Vec<f32>>,
    mut on_iteration: impl FnMut(usize, usize),
) -> Result<Images> {
    let shape = scan.shape;
    let roots: Vec<f32> = match method.is_weighted {
        true => density::weights(&scan.k, shape).iter().map(|weight| weight.sqrt()).collect(),
        false => vec![1.0; scan.k.len()],
    };
    let per_voxel = |axis: usize| scan.k.iter().map(move |k| k[axis] / shape[axis] as f32);
    let mut input = Input {
        k: (0..3).flat_map(per_voxel).collect(),
        phi: [&roots[..], &vec![0.0; roots.len()]].concat(),
        data: Vec::new(),
        voxels: Voxels::Grid(Toeplitz::grid_of_q(shape)),
    };
    let mut normal = Toeplitz::new(shape, &from_planes(&sum(&input)?));

    input.voxels = Voxels::Grid(image_grid(shape));
    let mut images = Images { adjoint: Vec::new(), solution: Vec::new(), residual: 0.0 };
    for (coil, data) in scan.coils.iter().enumerate() {
        let weighted = || data.iter().zip(&roots).map(|(value, root)| value * root);
        input.data = weighted().map(|d| d.re).chain(weighted().map(|d| d.im)).collect();
        let adjoint = from_planes(&sum(&input)?);
        let (solution, residual) =
            solver::solve(&mut normal, &adjoint, method, |done| on_iteration(coil, done));
        combine(&mut images.adjoint, adjoint);
        combine(&mut images.solution, solution);
        images.residual = images.residual.max(residual);
    }
    Ok(images)
}

fn from_planes(planes: &[f32]) -> Vec<Complex32> {
    let (re, im) = planes.split_at(planes.len() / 2);
    re.iter().zip(im).map(|(&re, &im)| Complex32::new(re, im)).collect()
}

/// Adds a coil to a root sum of squares. A lone coil keeps its phase.
fn combine(so_far: &mut Vec<Complex32>, coil: Vec<Complex32>) {
    if so_far.is_empty() {
        *so_far = coil;
        return;
    }
    for (total, value) in so_far.iter_mut().zip(coil) {
        *total = total.norm().hypot(value.norm()).into();
    }
}

/// The peak signal-to-noise ratio of an image's magnitude, in decibels. The image is not rescaled.
pub fn psnr(image: &[Complex32], truth: &[f32]) -> f64 {
    let peak = f64::from(truth.iter().copied().fold(0.0, f32::max));
    let squares =
        image.iter().zip(truth).map(|(value, truth)| f64::from(value.norm() - truth).powi(2));
    10.0 * (peak * peak * truth.len() as f64 / squares.sum::<f64>()).log10()
}
