//! The oracle for a reconstruction: many sums over the same samples, in `f64`, at a choice of a grid's voxels.
//!
//! The choice is a few planes across each axis, and the voxels where three meet. A sample then needs a sine
//! and a cosine for each plane, not for each voxel of each coil.

use std::f64::consts::TAU;

use rayon::prelude::*;
use rustfft::num_complex::Complex64;

use super::reference::{choose, voxels_to_check};
use crate::given::problem::Grid;

/// The samples that one thread sums at a time.
const CHUNK: usize = 1 << 14;

/// The chosen indices along each axis of a grid.
pub struct Lattice {
    pub grid: Grid,
    indices: [Vec<usize>; 3],
}

impl Lattice {
    /// For this many terms in all sums of one voxel. It has each axis's first and last index.
    pub fn new(grid: Grid, terms: usize, seed: u64) -> Self {
        // The short axes choose first, and leave what they cannot use to the others.
        let (mut axes, mut indices) = ([0, 1, 2], [const { Vec::new() }; 3]);
        axes.sort_by_key(|&axis| grid.shape[axis]);
        let mut wanted = voxels_to_check(terms) as f64;
        for (axis, axes_left) in axes.into_iter().zip([3.0, 2.0, 1.0]) {
            let (count, extent) = (wanted.powf(1.0 / axes_left).round() as usize, grid.shape[axis]);
            let drawn = if count < extent { count.max(3) - 2 } else { extent };
            indices[axis] = choose(extent, drawn, seed.wrapping_add(axis as u64));
            wanted /= indices[axis].len() as f64;
        }
        Self { grid, indices }
    }

    /// The chosen voxels, in order.
    pub fn voxels(&self) -> Vec<usize> {
        let ([xs, ys, zs], [width, height, _]) = (&self.indices, self.grid.shape);
        let lines = zs.iter().flat_map(|z| ys.iter().map(move |y| z * height + y));
        lines.flat_map(|line| xs.iter().map(move |x| line * width + x)).collect()
    }

    /// For each of `sets` sets of weights, the sums at those voxels. `weight` takes the set and the sample.
    pub fn sums(
        &self,
        samples: usize,
        k: impl Fn(usize) -> [f32; 3] + Sync,
        sets: usize,
        weight: impl Fn(usize, usize) -> Complex64 + Sync,
    ) -> Vec<Vec<Complex64>> {
        let Grid { origin, spacing, .. } = self.grid;
        let voxels = self.indices.iter().map(Vec::len).product();
        let zeros = || vec![vec![Complex64::ZERO; voxels]; sets];
        let of_chunk = |first: usize| {
            let (mut sums, mut waves, mut factors) =
                (zeros(), Vec::new(), [const { Vec::new() }; 3]);
            for s in first..samples.min(first + CHUNK) {
                for (axis, k) in k(s).into_iter().enumerate() {
                    let factor = |&index: &usize| {
                        let x = f64::from(origin[axis]) + index as f64 * f64::from(spacing[axis]);
                        Complex64::cis(TAU * f64::from(k) * x)
                    };
                    factors[axis].clear();
                    factors[axis].extend(self.indices[axis].iter().map(factor));
                }
                waves.clear();
                for line in factors[2].iter().flat_map(|z| factors[1].iter().map(move |y| z * y)) {
                    waves.extend(factors[0].iter().map(|x| line * x));
                }
                for (set, sums) in sums.iter_mut().enumerate() {
                    let weight = weight(set, s);
                    sums.iter_mut().zip(&waves).for_each(|(sum, wave)| *sum += weight * wave);
                }
            }
            sums
        };
        (0..samples).into_par_iter().step_by(CHUNK).map(of_chunk).reduce(zeros, |mut all, more| {
            all.iter_mut()
                .flatten()
                .zip(more.iter().flatten())
                .for_each(|(sum, part)| *sum += part);
            all
        })
    }
}
