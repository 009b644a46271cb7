//! The two sums, in `f64` and straight from their definitions. It shares no code with any kernel.

use std::f64::consts::TAU;

use rayon::prelude::*;
use rustfft::num_complex::Complex64;

use crate::input::{Input, Voxels};

/// |φ|² for Q, and conj(φ)·d for FHd.
pub fn weights(input: &Input) -> Vec<Complex64> {
    let samples = input.samples();
    let at =
        |planes: &[f32], s: usize| Complex64::new(planes[s].into(), planes[samples + s].into());
    let other = if input.data.is_empty() { &input.phi } else { &input.data };
    (0..samples).map(|s| at(&input.phi, s).conj() * at(other, s)).collect()
}

/// The sum at each of these voxels.
pub fn sums(input: &Input, voxels: &[usize]) -> Vec<Complex64> {
    let (weights, samples) = (weights(input), input.samples());
    let sum_at = |&voxel: &usize| {
        let x = position(&input.voxels, voxel);
        let term = |s: usize| {
            let turns: f64 =
                (0..3).map(|axis| f64::from(input.k[axis * samples + s]) * x[axis]).sum();
            weights[s] * Complex64::cis(TAU * turns)
        };
        (0..samples).map(term).sum()
    };
    voxels.par_iter().map(sum_at).collect()
}

fn position(voxels: &Voxels, voxel: usize) -> [f64; 3] {
    std::array::from_fn(|axis| match voxels {
        Voxels::Listed(planes) => planes[axis * voxels.count() + voxel].into(),
        Voxels::Grid(grid) => {
            let index = voxel / grid.shape[..axis].iter().product::<usize>() % grid.shape[axis];
            f64::from(grid.origin[axis]) + index as f64 * f64::from(grid.spacing[axis])
        }
    })
}
