//! FᴴWF as a convolution with Q.
//!
//! Its element for two voxels is Q at their difference, over the number of voxels. So it can be applied
//! with FFTs, on an image that is padded to twice its size so that nothing wraps round.

use rayon::prelude::*;
use rustfft::num_complex::Complex32;
use rustfft::{FftDirection, FftPlanner};

use super::{Shape, indices};
use crate::given::problem::Grid;

/// The lines that one thread transforms at a time.
const BATCH: usize = 64;

pub struct Toeplitz {
    shape: Shape,
    /// Q's spectrum, which is real because Q(-x) = conj(Q(x)). It includes all scaling.
    spectrum: Vec<f32>,
    padded: Volume,
}

impl Toeplitz {
    /// The differences at which Q is needed. By its symmetry, the last axis needs no negative ones.
    pub fn grid_of_q(shape: Shape) -> Grid {
        let last = shape.iter().rposition(|&extent| extent > 1).unwrap_or(0);
        let negatives = [0, 1, 2].map(|axis| if axis == last { 0 } else { shape[axis] - 1 });
        Grid {
            shape: [0, 1, 2].map(|axis| negatives[axis] + shape[axis]),
            origin: negatives.map(|count| -(count as f32)),
            spacing: [1.0; 3],
        }
    }

    /// `q` is on [`Self::grid_of_q`].
    pub fn new(shape: Shape, q: &[Complex32]) -> Self {
        let grid = Self::grid_of_q(shape);
        let mut padded = Volume::new(shape.map(|extent| if extent > 1 { 2 * extent } else { 1 }));
        for (voxel, value) in q.iter().enumerate() {
            let difference = grid.position(voxel).map(|coordinate| coordinate as isize);
            let [here, mirrored] = [difference, difference.map(|d| -d)].map(|at| padded.index(at));
            (padded.values[here], padded.values[mirrored]) = (*value, value.conj());
        }
        padded.transform(FftDirection::Forward);
        let scale = 1.0 / (shape.iter().product::<usize>() as f32 * padded.values.len() as f32);
        let spectrum = padded.values.iter().map(|value| value.re * scale).collect();
        Self { shape, spectrum, padded }
    }

    /// FᴴWF times `image`.
    pub fn apply(&mut self, image: &[Complex32]) -> Vec<Complex32> {
        let Self { shape, spectrum, padded } = self;
        let width = shape[0];
        let starts: Vec<_> = (0..image.len())
            .step_by(width)
            .map(|voxel| padded.index(indices(*shape, voxel).map(|index| index as isize)))
            .collect();

        padded.values.fill(Complex32::ZERO);
        for (&start, line) in starts.iter().zip(image.chunks(width)) {
            padded.values[start..][..width].copy_from_slice(line);
        }
        padded.transform(FftDirection::Forward);
        padded.values.par_iter_mut().zip(&*spectrum).for_each(|(value, factor)| *value *= factor);
        padded.transform(FftDirection::Inverse);
        starts.iter().flat_map(|&start| &padded.values[start..][..width]).copied().collect()
    }
}

/// A periodic array that can take its own Fourier transform.
struct Volume {
    shape: Shape,
    values: Vec<Complex32>,
    spare: Vec<Complex32>,
    planner: FftPlanner<f32>,
}

impl Volume {
    fn new(shape: Shape) -> Self {
        let values = vec![Complex32::ZERO; shape.iter().product()];
        Self { shape, spare: values.clone(), values, planner: FftPlanner::new() }
    }

    fn index(&self, at: [isize; 3]) -> usize {
        let [x, y, z] =
            [0, 1, 2].map(|axis| at[axis].rem_euclid(self.shape[axis] as isize) as usize);
        (z * self.shape[1] + y) * self.shape[0] + x
    }

    /// Each pass makes the slowest axis the fastest and transforms it, so three restore the order.
    fn transform(&mut self, direction: FftDirection) {
        for len in self.shape.into_iter().rev().filter(|&len| len > 1) {
            let fft = self.planner.plan_fft(len, direction);
            let (source, lines) = (&self.values, self.values.len() / len);
            self.spare.par_chunks_mut(BATCH * len).enumerate().for_each(|(batch, target)| {
                for along in 0..len {
                    for line in 0..target.len() / len {
                        target[line * len + along] = source[along * lines + batch * BATCH + line];
                    }
                }
                fft.process(target);
            });
            std::mem::swap(&mut self.values, &mut self.spare);
        }
    }
}
