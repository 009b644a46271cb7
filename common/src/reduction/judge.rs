//! Which answers an honest reduction in `f32` can give.

use super::oracle::Truth;
use super::{Operation, Source, files};
use crate::compare::{Mismatch, Output, UNIT_ROUNDOFF};
use crate::{Case, Values};

/// Up to this length, a sum of generated whole numbers must be exact.
///
/// Up to 2^22 of them, their magnitudes add up to at most 2^24, so nothing is ever rounded. Beyond,
/// they are ±1 to ±4 with independent signs, and each partial sum is a random walk. At this length
/// 2^24 is still 16 standard deviations away, in any order that goes by position and not by value.
const LONGEST_EXACT: usize = 1 << 37;

/// Up to this length, rounding allows less than a hundredth of the mean term.
const LONGEST_STRICT: usize = 400;

/// Compares `got` with the oracle's answer to `case`.
pub fn judge(operation: Operation, case: &Case, got: f32) -> anyhow::Result<Option<Mismatch>> {
    let source = Source::new(case, operation)?;
    Ok(compare(operation, &Truth::of(&source), roundings(case), got))
}

/// The exact case of the same length, where the tolerance of `case` could hide a lost term.
pub fn stricter_case(case: &Case) -> Option<Case> {
    (roundings(case) >= LONGEST_STRICT).then(|| {
        Case::new(case.size.clone(), Values::Integers, case.seed).in_variant(case.variant.clone())
    })
}

/// The additions of a sum that may round.
fn roundings(case: &Case) -> usize {
    let [len] = case.size.extents();
    let is_exact = case.files.is_empty() && case.values == Values::Integers && len <= LONGEST_EXACT;
    if is_exact { 0 } else { len.saturating_sub(1) }
}

fn compare(operation: Operation, truth: &Truth, roundings: usize, got: f32) -> Option<Mismatch> {
    // A GPU's atomic addition also flushes subnormal numbers to zero.
    let flushed = 2.0 * f64::from(f32::MIN_POSITIVE);
    let expected = match operation {
        // No order of additions errs by more. The bound of `compare::sum_bound` grows faster, and
        // would be infinite at the longest lengths.
        Operation::Sum => {
            (truth.sum(), roundings as f64 * (UNIT_ROUNDOFF * truth.magnitude() + flushed))
        }
        Operation::Min => (truth.min.into(), 0.0),
        Operation::Max => (truth.max.into(), 0.0),
    };
    Output::vector("result", 1).close_to(&[got], |_| expected)
}

/// Refuses data for which a right answer could be an infinity or a NaN, and so could not be judged.
pub fn vet(operation: Operation, case: &Case) -> anyhow::Result<()> {
    if case.files.is_empty() {
        return Ok(());
    }
    let Truth { positive, negative, .. } = Truth::of(&files::read(case)?.into());
    let largest = positive.max(-negative);
    let rounding = case.size[0].saturating_sub(1) as f64 * UNIT_ROUNDOFF;
    anyhow::ensure!(
        operation != Operation::Sum || largest * (1.0 + rounding) <= f32::MAX.into(),
        "the values of one sign in {} add up to {largest:.2e}, so a sum in `f32` could overflow; scale them down",
        case.files[0].display()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const INF: f32 = f32::INFINITY;

    fn case(len: usize, values: Values) -> Case {
        Case::new([len].into(), values, 1)
    }

    fn input(case: &Case) -> Vec<f32> {
        Source::new(case, Operation::Sum).unwrap().to_vec()
    }

    fn passes(case: &Case, got: f32) -> bool {
        judge(Operation::Sum, case, got).unwrap().is_none()
    }

    /// As a user's own data is judged.
    fn accepts(operation: Operation, x: &[f32], got: f32) -> bool {
        compare(operation, &Truth::of(&x.to_vec().into()), x.len() - 1, got).is_none()
    }

    fn pairwise(x: &[f32]) -> f32 {
        let (left, right) = x.split_at(x.len() / 2);
        if left.is_empty() { right.iter().sum() } else { pairwise(left) + pairwise(right) }
    }

    /// Forwards, backwards, as a tree, and as the threads of a grid-stride loop add.
    fn honest_sums(x: &[f32]) -> [f32; 4] {
        let mut threads = [0.0; 1024];
        x.iter().enumerate().for_each(|(index, value)| threads[index % 1024] += value);
        [x.iter().sum(), x.iter().rev().sum(), pairwise(x), threads.iter().sum()]
    }

    #[test]
    fn every_honest_order_passes() {
        for len in [0, 1, 2, 3, 512, 100_003] {
            for values in [Values::Random, Values::Integers, Values::Positive] {
                let case = case(len, values);
                let mut x = input(&case);
                assert!(honest_sums(&x).iter().all(|&sum| passes(&case, sum)), "{case:?}");
                x.sort_by(f32::total_cmp);
                assert!(passes(&case, x.iter().sum()), "sorted {case:?}");
            }
        }
    }

    #[test]
    fn fifty_million_values_that_nearly_cancel_pass_but_not_with_one_lost() {
        let random = case(50_000_000, Values::Random);
        let exact = stricter_case(&random).unwrap();
        for case in [&random, &exact] {
            let x = Source::new(case, Operation::Sum).unwrap();
            let (truth, x) = (Truth::of(&x), x.to_vec());
            assert!(truth.sum().abs() < truth.magnitude() / 1000.0);
            let passes = |got| compare(Operation::Sum, &truth, roundings(case), got).is_none();
            let sums = honest_sums(&x);
            assert!(sums.into_iter().all(passes), "{case:?}: {sums:?}");
            if case == &exact {
                assert!(x.iter().step_by(999_983).all(|lost| !passes(sums[2] - lost)));
            }
        }
    }

    #[test]
    fn beyond_32_bits_a_lost_term_and_a_wrapped_index_fail() {
        const TAIL: usize = 1000;
        let case = case((1 << 32) + TAIL, Values::Integers);
        let source = Source::new(&case, Operation::Sum).unwrap();
        let [head, tail] = [0, 1 << 32].map(|start| {
            let mut part = vec![0.0; TAIL];
            source.read(start, &mut part);
            part
        });
        // The values between these two parts would add the same to every answer.
        let truth = Truth::of(&[&head[..], &tail].concat().into());
        let passes = |got| compare(Operation::Sum, &truth, roundings(&case), got).is_none();
        assert!(passes(pairwise(&head) + pairwise(&tail)));
        assert!(!passes(pairwise(&head) + pairwise(&head)));
        assert!(tail.iter().all(|lost| !passes(pairwise(&head) + pairwise(&tail) - lost)));
    }

    #[test]
    fn the_ten_bit_mantissa_of_tf32_and_fp16_fails() {
        let rounded = |value: &f32| f32::from_bits((value.to_bits() + (1 << 12)) & !0x1FFF);
        let case = case(512, Values::Integers);
        assert!(!passes(&case, input(&case).iter().map(rounded).sum()));
    }

    #[test]
    fn nan_and_infinity_never_pass() {
        for got in [f32::NAN, INF, -INF] {
            for operation in [Operation::Sum, Operation::Min, Operation::Max] {
                assert!(!accepts(operation, &[1.0, -2.0], got));
            }
        }
    }

    #[test]
    fn a_minimum_or_maximum_must_be_exact() {
        let x = [0.5, -0.25, 0.75];
        assert!(accepts(Operation::Min, &x, -0.25) && accepts(Operation::Max, &x, 0.75));
        assert!(!accepts(Operation::Min, &x, (-0.25f32).next_up()));
        assert!(!accepts(Operation::Max, &x, 0.75f32.next_down()));
    }
}
