//! From samples to a picture: all that surrounds Q and FHd, on the device.
//!
//! A scanner measures d(k) = ∫ρ(x)·e^{-2πi k·x} dx over the field of view. With F for that sum over the
//! voxels and W for the samples' weights, the image is the ρ that solves (FᴴWF + λ)ρ = FᴴWd. The right
//! side is FHd, and FᴴWF is a convolution with Q, both for φ = √W.

pub mod acquisition;
pub mod density;
pub mod job;
pub mod phantom;
pub mod picture;
mod samples;
mod shape;
pub mod solver;
pub mod toeplitz;
pub mod trajectory;
pub mod vectors;

use rayon::prelude::*;
use rustfft::num_complex::Complex32;
use warplab::prelude::*;

pub use self::shape::{Shape, image_grid, indices};
pub use self::solver::Method;
use self::toeplitz::Toeplitz;
use crate::given::problem::{Grid, Scan};

/// Two images from the same samples. With several coils each is their root sum of squares.
pub struct Images {
    /// FᴴWd.
    pub adjoint: Vec<Complex32>,
    pub solution: Vec<Complex32>,
    /// The largest relative residual of any coil's equations.
    pub residual: f64,
    /// √W for each sample.
    pub roots: Vec<f32>,
}

/// `k` has three values for each sample, in cycles for each field of view, and each of one or more `coils`
/// has two. `sum` computes Q or FHd. `on_iteration` is told the coil and the iteration that has ended.
pub fn reconstruct(
    shape: Shape,
    k: &DeviceSlice<f32>,
    coils: impl Iterator<Item = Result<DeviceBuffer<f32>>>,
    method: Method,
    mut sum: impl FnMut(&Scan, Grid) -> Result<DeviceBuffer<f32>>,
    mut on_iteration: impl FnMut(usize, usize),
) -> Result<Images> {
    let weights = match method.is_weighted {
        true => density::weights(k, shape)?,
        false => DeviceBuffer::from_slice(&vec![1.0; k.len() / 3])?,
    };
    let mut scan = samples::for_q(k, &weights, shape)?;
    let mut normal = Toeplitz::new(shape, &*sum(&scan, Toeplitz::grid_of_q(shape))?)?;

    let (mut adjoints, mut solutions, mut largest_residual) = (None, None, 0.0);
    for (coil, data) in coils.enumerate() {
        samples::set_coil(&mut scan, &*data?)?;
        let adjoint = vectors::from_planes(&*sum(&scan, image_grid(shape))?)?;
        let (solution, residual) =
            solver::solve(&mut normal, &adjoint, method, |done| on_iteration(coil, done))?;
        adjoints = vectors::combine(adjoints, adjoint)?;
        solutions = vectors::combine(solutions, solution)?;
        largest_residual = residual.max(largest_residual);
    }
    let fetch = |image: Option<vectors::Vector>| -> Result<_> {
        Ok(vectors::complex(&image.expect("there is a coil").as_host_vec()?))
    };
    Ok(Images {
        adjoint: fetch(adjoints)?,
        solution: fetch(solutions)?,
        residual: largest_residual,
        roots: scan.phi.index(..weights.len()).as_host_vec()?,
    })
}

/// The peak signal-to-noise ratio of an image's magnitude, in decibels. The image is not rescaled.
pub fn psnr(image: &[Complex32], truth: &[f32]) -> f64 {
    let peak = f64::from(truth.iter().copied().fold(0.0, f32::max));
    let squares =
        image.par_iter().zip(truth).map(|(value, truth)| f64::from(value.norm() - truth).powi(2));
    10.0 * (peak * peak * truth.len() as f64 / squares.sum::<f64>()).log10()
}
