//! How far an image may be from the oracle's. The manual's checkpoint derives both limits.

use std::f64::consts::TAU;

use common::compare::{Mismatch, Output, UNIT_ROUNDOFF, sum_bound};
use common::{Case, Values};
use rustfft::num_complex::Complex64;

use super::oracle;
use crate::input::Input;

/// The limit on the relative L2 error, for random inputs of up to [`USUAL_SAMPLES`] samples.
pub const RELATIVE_ERROR: f64 = 1e-5;
const USUAL_SAMPLES: f64 = 32_768.0;
/// What a sine or a cosine may be off by, for an exact angle.
const SINE_ERROR: f64 = 2e-6;
/// Roundings between the input and an angle, each of a value no larger than the largest angle.
const ANGLE_ROUNDINGS: f64 = 12.0;
/// Roundings in a term's weight and its product.
const TERM_ROUNDINGS: usize = 6;

/// The oracle computes about this many pairs, and at least this many voxels.
const ORACLE_PAIRS: usize = 1 << 24;
const FEWEST_VOXELS: usize = 64;

/// The true sums at all voxels or, for a large input, at a seeded choice of them.
pub struct Reference {
    voxels: usize,
    samples: usize,
    /// Sorted.
    chosen: Vec<usize>,
    sums: Vec<Complex64>,
    /// What the real or the imaginary part of any voxel may be off by.
    bound: f64,
    /// Σ|w|²: the mean square of a sum whose angles are random.
    energy: f64,
}

impl Reference {
    pub fn new(input: &Input, seed: u64) -> Self {
        let (samples, voxels) = (input.samples(), input.voxels.count());
        let chosen = choose(voxels, (ORACLE_PAIRS / samples.max(1)).max(FEWEST_VOXELS), seed);
        let weights = oracle::weights(input);
        let magnitude: f64 = weights.iter().map(|weight| weight.l1_norm()).sum();
        let angle_error = ANGLE_ROUNDINGS * UNIT_ROUNDOFF * TAU * input.most_turns();
        Self {
            voxels,
            samples,
            sums: oracle::sums(input, &chosen),
            chosen,
            bound: magnitude * (SINE_ERROR + angle_error)
                + sum_bound(samples + TERM_ROUNDINGS, magnitude, false),
            energy: weights.iter().map(Complex64::norm_sqr).sum(),
        }
    }

    /// Every value must be finite, and each chosen one within the worst case of rounding.
    pub fn judge_each(&self, image: &[f32]) -> Option<Mismatch> {
        let output = Output::vector("image", 2 * self.voxels);
        let truth = |index: usize| {
            let sum = self.sums[self.chosen.binary_search(&(index % self.voxels)).ok()?];
            Some(if index < self.voxels { sum.re } else { sum.im })
        };
        let unjudged = image.iter().enumerate().find(|&(index, value)| {
            !value.is_finite() && image.len() == 2 * self.voxels && truth(index).is_none()
        });
        if let Some((index, value)) = unjudged {
            return Some(Mismatch::new(format!("`image[{index}]` is {value}")));
        }
        output.close_to(image, |index| (truth(index).unwrap_or(image[index].into()), self.bound))
    }

    /// The worst case is far beyond what rounding usually does, so this test is the sharper one.
    pub fn judge_on_average(&self, image: &[f32]) -> Option<Mismatch> {
        // A few sums may be small by chance. Their errors are not, so the norm has a floor.
        let norm = self.norm().max((self.energy * self.chosen.len() as f64).sqrt());
        let limit = RELATIVE_ERROR * (self.samples as f64 / USUAL_SAMPLES).sqrt().max(1.0);
        let distance = self.distance(image);
        (distance > limit * norm).then(|| {
            let error = distance / norm;
            Mismatch::new(format!("the relative L2 error is {error:.2e}, and the limit is {limit:.1e}"))
                .with_help("take the whole turns off an angle before `fast::sin`, and check any polynomial's range and degree; the `accuracy` command shows the error")
        })
    }

    /// ‖image − truth‖ / ‖truth‖, over the chosen voxels.
    pub fn relative_error(&self, image: &[f32]) -> f64 {
        self.distance(image) / self.norm().max(f64::MIN_POSITIVE)
    }

    fn norm(&self) -> f64 {
        self.sums.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt()
    }

    fn distance(&self, image: &[f32]) -> f64 {
        let squares = self.chosen.iter().zip(&self.sums).map(|(&voxel, sum)| {
            (Complex64::new(image[voxel].into(), image[self.voxels + voxel].into()) - sum)
                .norm_sqr()
        });
        squares.fold(0.0, |sum, square| sum + square).sqrt()
    }
}

/// All voxels, or the first, the last, and one from each of `count` equal stretches.
fn choose(voxels: usize, count: usize, seed: u64) -> Vec<usize> {
    if voxels <= count {
        return (0..voxels).collect();
    }
    let random = Case::new([count].into(), Values::Random, seed);
    let drawn = (0..count).map(|stretch| {
        let (start, end) = (stretch * voxels / count, (stretch + 1) * voxels / count);
        start + random.bits(u64::MAX, stretch) as usize % (end - start)
    });
    let mut chosen: Vec<_> = [0].into_iter().chain(drawn).chain([voxels - 1]).collect();
    chosen.dedup();
    chosen
}
