//! How far an image may be from the oracle's. The manual's checkpoint derives both limits.

use common::compare::{Mismatch, Output};
use common::{Case, Values};
use rustfft::num_complex::Complex64;

use super::oracle;
use super::typical::Typical;
use super::worst_case::{Summation, WorstCase};
use crate::input::Input;

/// The limit on the relative L2 error, for random inputs of up to [`USUAL_SAMPLES`] samples.
pub const RELATIVE_ERROR: f64 = 1e-5;
const USUAL_SAMPLES: f64 = 32_768.0;

/// The oracle computes about this many pairs, and at least this many voxels.
const ORACLE_PAIRS: usize = 1 << 24;
const FEWEST_VOXELS: usize = 64;
/// The errors of a non-uniform FFT may be this many times the typical ones, in the root mean square over many voxels.
const MARGIN: f64 = 2.0;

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
    /// |Σw|.
    peak: f64,
}

impl Reference {
    pub fn new(input: &Input, seed: u64) -> Self {
        Self::at(input, choose(input.voxels.count(), voxels_to_check(input.samples()), seed))
    }

    /// For measuring an image's error: every voxel is as likely to be chosen as any other.
    pub fn at_random(input: &Input, seed: u64) -> Self {
        Self::at(input, draw(input.voxels.count(), voxels_to_check(input.samples()), seed))
    }

    fn at(input: &Input, chosen: Vec<usize>) -> Self {
        let (samples, voxels) = (input.samples(), input.voxels.count());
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
            peak: weights.iter().sum::<Complex64>().norm(),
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
        // A few sums may be small by chance. Their errors are not, so the norm has a floor.
        let norm = self.norm().max((self.energy * self.chosen.len() as f64).sqrt());
        let (distance, limit) = (self.distance(image), relative_limit(self.samples));
        (distance > limit * norm).then(|| {
            let error = distance / norm;
            Mismatch::new(format!("the relative L2 error is {error:.2e}, and the limit is {limit:.1e}"))
                .with_help("take the whole turns off an angle before `fast::sin`, and check any polynomial's range and degree; the `accuracy` command shows the error")
        })
    }

    /// The test on average for a non-uniform FFT, whose fullest cell has `crowd` terms.
    pub fn judge_spreading(
        &self,
        shape: [usize; 3],
        crowd: f64,
        image: &[f32],
    ) -> Option<Mismatch> {
        let times = self.times_typical(shape, crowd, image);
        // The mean over a few voxels strays further by chance.
        let limit = MARGIN * (1.0 + (self.chosen.len() as f64).sqrt().recip());
        (times > limit).then(|| {
            Mismatch::new(format!(
                "the errors are {times:.1} times the typical ones, and the limit is {limit:.1}; the relative L2 error is {:.2e}",
                self.relative_error(image)
            ))
        })
    }

    /// Errors are far larger at some voxels than at others, so each is held against its own voxel's.
    fn times_typical(&self, shape: [usize; 3], crowd: f64, image: &[f32]) -> f64 {
        let typical = Typical { shape, energy: self.energy, peak: self.peak, crowd };
        let squares = self.chosen.iter().zip(&self.sums).map(|(&voxel, &truth)| {
            (self.value(image, voxel) - truth).norm_sqr()
                / typical.square_at(voxel, truth).max(f64::MIN_POSITIVE)
        });
        (squares.sum::<f64>() / self.chosen.len().max(1) as f64).sqrt()
    }

    /// ‖image − truth‖ / ‖truth‖, over the chosen voxels.
    pub fn relative_error(&self, image: &[f32]) -> f64 {
        self.distance(image) / self.norm().max(f64::MIN_POSITIVE)
    }

    fn norm(&self) -> f64 {
        self.sums.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt()
    }

    fn distance(&self, image: &[f32]) -> f64 {
        let errors =
            self.chosen.iter().zip(&self.sums).map(|(&at, sum)| self.value(image, at) - sum);
        errors.fold(0.0, |sum, error| sum + error.norm_sqr()).sqrt()
    }

    fn value(&self, image: &[f32], voxel: usize) -> Complex64 {
        Complex64::new(image[voxel].into(), image[self.voxels + voxel].into())
    }
}

/// The limit on the relative L2 error of sums with this many terms.
pub fn relative_limit(terms: usize) -> f64 {
    RELATIVE_ERROR * (terms as f64 / USUAL_SAMPLES).sqrt().max(1.0)
}

/// How many voxels the oracle computes, if each takes this many terms.
pub fn voxels_to_check(terms: usize) -> usize {
    (ORACLE_PAIRS / terms.max(1)).max(FEWEST_VOXELS)
}

/// All voxels, or one from each of `count` equal stretches.
fn draw(voxels: usize, count: usize, seed: u64) -> Vec<usize> {
    let (random, count) = (Case::new([count].into(), Values::Random, seed), count.min(voxels));
    let from_stretch = |stretch: usize| {
        let (start, end) = (stretch * voxels / count, (stretch + 1) * voxels / count);
        start + random.bits(u64::MAX, stretch) as usize % (end - start)
    };
    (0..count).map(from_stretch).collect()
}

/// Those, and the first and the last.
pub fn choose(voxels: usize, count: usize, seed: u64) -> Vec<usize> {
    let ends = (voxels > count).then(|| [0, voxels - 1]);
    let mut chosen = draw(voxels, count, seed);
    chosen.extend(ends.into_iter().flatten());
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}
