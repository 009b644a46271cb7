//! How far an image may be from the oracle's. The manual's checkpoint derives both limits.

use common::compare::{Mismatch, Output};
use common::{Case, Values};
use rustfft::num_complex::Complex64;

use super::oracle;
use super::worst_case::{Summation, WorstCase};
use crate::input::Input;

/// The limit on the relative L2 error, for random inputs of up to [`USUAL_SAMPLES`] samples.
pub const RELATIVE_ERROR: f64 = 1e-5;
const USUAL_SAMPLES: f64 = 32_768.0;

/// The oracle computes about this many pairs, and at least this many voxels.
const ORACLE_PAIRS: usize = 1 << 24;
const FEWEST_VOXELS: usize = 64;
/// The two corners that are always chosen, and two voxels more.
const OUTLIERS: usize = 4;

/// The true sums at all voxels or, for a large input, at a seeded choice of them.
pub struct Reference {
    voxels: usize,
    samples: usize,
    /// Sorted.
    chosen: Vec<usize>,
    sums: Vec<Complex64>,
    worst_case: WorstCase,
    /// Σ|w|²: the mean square of a sum whose angles are random.
    energy: f64,
}

impl Reference {
    pub fn new(input: &Input, seed: u64) -> Self {
        let (samples, voxels) = (input.samples(), input.voxels.count());
        let chosen = choose(voxels, voxels_to_check(samples), seed);
        let weights = oracle::weights(input);
        let magnitude: f64 = weights.iter().map(|weight| weight.l1_norm()).sum();
        Self {
            voxels,
            samples,
            sums: oracle::sums(input, &chosen),
            chosen,
            worst_case: WorstCase {
                summation: Summation::Direct,
                samples,
                magnitude,
                turns: input.most_turns(),
            },
            energy: weights.iter().map(Complex64::norm_sqr).sum(),
        }
    }

    /// The same sums, for an image that is not summed directly.
    pub fn for_summation(self, summation: Summation) -> Self {
        Self { worst_case: WorstCase { summation, ..self.worst_case }, ..self }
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
        output.close_to(image, |index| match truth(index) {
            Some(truth) => (truth, self.worst_case.at(index % self.voxels)),
            None => (image[index].into(), 0.0),
        })
    }

    /// The worst case is far beyond what rounding usually does, so this test is the sharper one.
    pub fn judge_on_average(&self, image: &[f32]) -> Option<Mismatch> {
        let mismatch = self.judge_distance(self.samples as f64, self.distance(image, 0))?;
        Some(mismatch.with_help("take the whole turns off an angle before `fast::sin`, and check any polynomial's range and degree; the `accuracy` command shows the error"))
    }

    /// The test on average for a non-uniform FFT, whose fullest cell has this many terms.
    ///
    /// Its roundings gather at a few voxels: the corners, and the lines through a peak. In a small choice
    /// those would count for far more than they do in the image, so the worst are left out. A mistake in the
    /// spreading reaches all voxels.
    pub fn judge_spreading(&self, terms: f64, image: &[f32]) -> Option<Mismatch> {
        let left_out = if self.chosen.len() < self.voxels { OUTLIERS } else { 0 };
        self.judge_distance(terms, self.distance(image, left_out))
    }

    fn judge_distance(&self, terms: f64, distance: f64) -> Option<Mismatch> {
        // A few sums may be small by chance. Their errors are not, so the norm has a floor.
        let norm = self.norm().max((self.energy * self.chosen.len() as f64).sqrt());
        let limit = RELATIVE_ERROR * (terms / USUAL_SAMPLES).sqrt().max(1.0);
        (distance > limit * norm).then(|| {
            let error = distance / norm;
            Mismatch::new(format!(
                "the relative L2 error is {error:.2e}, and the limit is {limit:.1e}"
            ))
        })
    }

    /// ‖image − truth‖ / ‖truth‖, over the chosen voxels.
    pub fn relative_error(&self, image: &[f32]) -> f64 {
        self.distance(image, 0) / self.norm().max(f64::MIN_POSITIVE)
    }

    fn norm(&self) -> f64 {
        self.sums.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt()
    }

    /// Over the chosen voxels, but for the `left_out` worst.
    fn distance(&self, image: &[f32], left_out: usize) -> f64 {
        let squares = self.chosen.iter().zip(&self.sums).map(|(&voxel, sum)| {
            (Complex64::new(image[voxel].into(), image[self.voxels + voxel].into()) - sum)
                .norm_sqr()
        });
        let mut squares: Vec<_> = squares.collect();
        squares.sort_unstable_by(|a, b| b.total_cmp(a));
        squares.iter().skip(left_out).fold(0.0, |sum, square| sum + square).sqrt()
    }
}

/// How many voxels the oracle computes, if each takes this many terms.
pub fn voxels_to_check(terms: usize) -> usize {
    (ORACLE_PAIRS / terms.max(1)).max(FEWEST_VOXELS)
}

/// All voxels, or the first, the last, and one from each of `count` equal stretches.
pub fn choose(voxels: usize, count: usize, seed: u64) -> Vec<usize> {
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
