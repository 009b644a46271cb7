//! The product for tuned code, which may have a pre-pass and may use tensor cores.

use std::ops::Range;
use std::path::{Path, PathBuf};

use warplab::prelude::*;

use super::scratch::Scratch;
use super::{Operands, accuracy, cost, default_sizes, files, oracle};
use crate::compare::Mismatch;
use crate::{Answer, Case, Cost, Size, Sizes, Task, Timer, Timing, Values};

/// `fn(a, b, c, [m, n, k], scratch)`, with all three on the device. `c` starts out as NaNs.
pub type Code = fn(
    &DeviceSlice<f32>,
    &DeviceSlice<f32>,
    &mut DeviceSlice<f32>,
    [usize; 3],
    &Scratch,
) -> Result<()>;

/// The variant in which each generated value is multiplied by a power of two of its own, from 2⁻⁵⁰ to
/// 2⁵⁰: about 1e-15 to 1e15.
pub const SPREAD: &str = "spread";
/// The variant in which they are left as they are.
pub const PLAIN: &str = "plain";

/// The task of multiplying two matrices fast.
pub struct Tuned {
    code: Code,
    sizes: Sizes,
    arch: Option<&'static str>,
    is_split: bool,
}

impl Tuned {
    /// For code in plain `f32`.
    pub fn new(code: Code) -> Self {
        let mut sizes = default_sizes();
        // Long enough for any pipeline to go round, and for a pre-pass to matter little.
        sizes.measured = [256, 256, 128].into();
        Self { code, sizes, arch: None, is_split: false }
    }

    /// For code that splits each value into parts for tensor cores. It gets their tolerance, and the
    /// inputs on which they do worst.
    pub fn split(code: Code) -> Self {
        let mut task = Self { is_split: true, ..Self::new(code) };
        // Each runs with six sorts of input, so there are few.
        let edges =
            [[1, 1, 1], [2, 3, 5], [15, 17, 33], [127, 129, 8], [129, 127, 31], [16, 17, 513]];
        let empty = [[0, 3, 2], [3, 0, 2], [3, 2, 0]];
        task.sizes.edges = edges.into_iter().chain(empty).map(Size::from).collect();
        task.sizes.measured = [128, 128, 512].into();
        task.sizes.large = [[1025, 771, 1027], [48, 32, 8192]].map(Size::from).into();
        task
    }

    /// Changes the sizes that are tried.
    #[must_use]
    pub fn with_sizes(mut self, change: impl FnOnce(&mut Sizes)) -> Self {
        change(&mut self.sizes);
        self
    }

    /// Runs on a GPU only if that has `arch`, such as `sm_80`.
    #[must_use]
    pub fn needing(self, arch: &'static str) -> Self {
        Self { arch: Some(arch), ..self }
    }
}

/// The matrices A and B of a case, in its variant.
pub fn inputs(case: &Case) -> anyhow::Result<[Vec<f32>; 2]> {
    let mut inputs = super::inputs(case)?;
    if is_spread(case) {
        for (array, matrix) in (2..).zip(&mut inputs) {
            for (index, value) in matrix.iter_mut().enumerate() {
                *value *= 2f32.powi((case.bits(array, index) % 101) as i32 - 50);
            }
        }
    }
    Ok(inputs)
}

fn is_spread(case: &Case) -> bool {
    case.variant.as_deref() == Some(SPREAD)
}

impl Task for Tuned {
    fn sizes(&self) -> Sizes {
        self.sizes.clone()
    }

    fn cost(&self, size: &Size) -> Cost {
        cost(size)
    }

    fn arch(&self) -> Option<&'static str> {
        self.arch
    }

    fn values(&self) -> Vec<Values> {
        let sorts = [Values::Random, Values::Integers].into_iter();
        sorts.chain(self.is_split.then_some(Values::Positive)).collect()
    }

    fn variants(&self) -> Vec<String> {
        if self.is_split { vec![PLAIN.to_owned(), SPREAD.to_owned()] } else { Vec::new() }
    }

    fn is_bound_by_peaks(&self) -> bool {
        // Tensor cores are far faster than the `f32` units.
        !self.is_split
    }

    fn secret_arrays(&self) -> Range<u64> {
        0..4
    }

    fn inputs(&self, case: &Case) -> Vec<Vec<u8>> {
        inputs(case).iter().flatten().map(|matrix| bytemuck::cast_slice(matrix).to_vec()).collect()
    }

    /// Where magnitudes are spread, most values are too small to show.
    fn needs_every_input(&self) -> bool {
        !self.is_split
    }

    fn run(&self, case: &Case) -> Result<Answer> {
        let (size @ [m, n, _], inputs) = (case.size.extents(), inputs(case)?);
        let (mut operands, scratch) = (Operands::new(&inputs, m * n)?, Scratch::default());
        (self.code)(&operands.a, &operands.b, &mut operands.c, size, &scratch)?;
        operands.answer(&inputs)
    }

    fn time(&self, case: &Case, timer: &Timer) -> Result<(Answer, Timing)> {
        let (size @ [m, n, _], inputs) = (case.size.extents(), inputs(case)?);
        let (mut operands, mut scratch) = (Operands::new(&inputs, m * n)?, Scratch::default());
        let Operands { a, b, c } = &mut operands;
        let timing = timer.device_work(|| (self.code)(a, b, c, size, scratch.reuse()))?;
        Ok((operands.answer(&inputs)?, operands.add_peer(timing, timer, size)?))
    }

    fn judge(&self, case: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        if !self.is_split {
            return super::judge(case, answer);
        }
        let (size @ [m, n, k], [a, b]) = (case.size.extents(), inputs(case)?);
        let (c, truth) = (answer.values(), oracle::product(&a, &b, m, n, k));
        let are_integers = case.values == Values::Integers && !is_spread(case);
        // The user's own numbers may be ones that a plain loop happens to sum without error.
        let typical = || {
            accuracy::worse_than_f32(&c, [&a, &b], size, &truth).filter(|_| case.files.is_empty())
        };
        Ok(accuracy::beyond_bound(&c, [&a, &b], size, &truth, are_integers).or_else(typical))
    }

    fn size_of_files(&self, files: &[PathBuf]) -> anyhow::Result<Size> {
        files::size(files)
    }

    fn vet(&self, case: &Case) -> anyhow::Result<()> {
        let variant = case.variant.as_deref().unwrap_or(PLAIN);
        anyhow::ensure!(
            variant == PLAIN || variant == SPREAD && case.files.is_empty(),
            "the variants are `{PLAIN}` and, without `--input`, `{SPREAD}`"
        );
        files::vet(case)
    }

    fn output_endings(&self) -> &'static [&'static str] {
        crate::npy::ENDINGS
    }

    fn encode(&self, case: &Case, answer: &Answer, _path: &Path) -> anyhow::Result<Vec<u8>> {
        Ok(files::encode(case, answer))
    }
}

#[cfg(test)]
mod tests {
    use warplab::emulator::tensor::{add_products, to_tf32};

    use super::*;

    /// What the judge says first, over all sorts of input, to the sums that `dot` makes of two lines.
    fn objection(k: usize, dot: impl Fn(&[f32], &[f32]) -> f32) -> Option<String> {
        let task = Tuned::split(|_, _, _, _, _| unreachable!("the judge does not run the code"));
        let cases = task.variants().into_iter().flat_map(|variant| {
            let case = move |values| {
                Case::new([16, 17, k].into(), values, 1).in_variant(Some(variant.clone()))
            };
            task.values().into_iter().map(case)
        });
        { cases }.find_map(|case| {
            let [a, b] = inputs(&case).unwrap();
            let column = |at: usize| (0..k).map(|i| b[i * 17 + at % 17]).collect::<Vec<_>>();
            let c: Vec<_> =
                (0..16 * 17).map(|at| dot(&a[at / 17 * k..][..k], &column(at))).collect();
            Some(task.judge(&case, &Answer::of(&c)).unwrap()?.message)
        })
    }

    /// Adds eight terms on a tensor core, each from two TF32 parts of either factor.
    fn add_split(sum: f32, a: &[f32; 8], b: &[f32; 8]) -> f32 {
        let [(a_high, a_low), (b_high, b_low)] =
            [a, b].map(|line| (line.map(to_tf32), line.map(|x| to_tf32(x - to_tf32(x)))));
        let small = add_products(add_products(sum, &a_low, &b_high), &a_high, &b_low);
        add_products(small, &a_high, &b_high)
    }

    fn eights<'a>(
        a: &'a [f32],
        b: &'a [f32],
    ) -> impl Iterator<Item = (&'a [f32; 8], &'a [f32; 8])> {
        a.as_chunks().0.iter().zip(b.as_chunks().0)
    }

    #[test]
    fn plain_f32_passes_and_so_does_a_split_that_adds_outside_the_tensor_core() {
        for k in [8, 512, 2048] {
            assert_eq!(objection(k, |a, b| a.iter().zip(b).map(|(a, b)| a * b).sum()), None);
            assert_eq!(
                objection(k, |a, b| eights(a, b).map(|(a, b)| add_split(0.0, a, b)).sum()),
                None
            );
        }
    }

    #[test]
    fn plain_tf32_fails_on_a_short_k_and_on_a_long_one() {
        for k in [8, 8192] {
            let dot = |a: &[f32], b: &[f32]| {
                a.iter().zip(b).map(|(&a, &b)| to_tf32(a) * to_tf32(b)).sum()
            };
            assert!(objection(k, dot).is_some(), "{k}");
        }
    }

    #[test]
    fn a_long_sum_inside_the_tensor_core_fails() {
        let dot = |a: &[f32], b: &[f32]| eights(a, b).fold(0.0, |sum, (a, b)| add_split(sum, a, b));
        assert!(objection(512, dot).unwrap().contains("typical error"));
    }
}
