//! Random sizes, and how a failing one shrinks.

use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::size::Size;
use crate::sizes::Axis;

/// A runner that draws the same sizes for the same seed, and keeps no files.
pub fn runner(seed: u64) -> TestRunner {
    TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 400,
        // The shrinker's own messages would mix with the report.
        verbose: 0,
        ..Config::default()
    })
}

/// Draws each extent from its axis.
#[derive(Debug)]
pub struct AnySize<'a>(pub &'a [Axis]);

impl Strategy for AnySize<'_> {
    type Tree = SizeTree;
    type Value = Size;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let extents = self.0.iter().map(|Axis { drawn, step, .. }| {
            let steps = drawn.start().div_ceil(*step)..=drawn.end() / step;
            Ok(steps.new_tree(runner)?.current() * step)
        });
        Ok(SizeTree::new(
            self.0,
            Size(extents.collect::<Result<_, proptest::test_runner::Reason>>()?),
        ))
    }
}

/// Shrinks a size by trying the smaller ones at which kernels go wrong, the smallest first.
///
/// Bisection would not do: a kernel that fails at 17 may pass at 32 and fail again at 33.
pub struct SizeTree {
    axes: Vec<Axis>,
    /// The smallest size known to fail.
    failing: Size,
    current: Size,
    /// What to try in place of `failing`, the last first.
    untried: Vec<Size>,
}

impl SizeTree {
    pub fn new(axes: &[Axis], size: Size) -> Self {
        Self { axes: axes.to_vec(), failing: size.clone(), current: size, untried: Vec::new() }
    }

    fn try_next(&mut self) -> bool {
        let next = self.untried.pop();
        self.current = next.clone().unwrap_or_else(|| self.failing.clone());
        next.is_some()
    }
}

impl ValueTree for SizeTree {
    type Value = Size;

    fn current(&self) -> Size {
        self.current.clone()
    }

    /// The current size failed.
    fn simplify(&mut self) -> bool {
        self.failing = self.current.clone();
        self.untried.clear();
        for (position, (axis, &extent)) in self.axes.iter().zip(self.failing.iter()).enumerate() {
            for smaller in landmarks(extent, axis.step).filter(|&smaller| axis.allows(smaller)) {
                let mut size = self.failing.clone();
                size.0[position] = smaller;
                self.untried.push(size);
            }
        }
        self.untried.sort_by_key(|size| std::cmp::Reverse((size.rank(), size.clone())));
        self.untried.dedup();
        self.try_next()
    }

    /// The current size passed.
    fn complicate(&mut self) -> bool {
        self.try_next()
    }
}

/// Extents from 1 to below `extent`: small ones, those around each power of two, and steps towards it.
fn landmarks(extent: usize, step: usize) -> impl Iterator<Item = usize> {
    let powers = std::iter::successors(Some(1usize), |power| power.checked_mul(2))
        .take_while(move |&power| power <= extent);
    let around = powers.flat_map(move |power| [power - 1, power, power + 1, extent - power]);
    around
        .chain((1..=6).map(move |count| count * step))
        .filter(move |smaller| (1..extent).contains(smaller))
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{TestCaseError, TestError};

    use super::*;

    fn smallest(axes: &[Axis], start: Size, fails: impl Fn(&[usize]) -> bool) -> Size {
        let test = |size: Size| if fails(&size) { Err(TestCaseError::fail("")) } else { Ok(()) };
        match runner(1).run_one(SizeTree::new(axes, start), test) {
            Err(TestError::Fail(_, size)) => size,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_fault_that_comes_and_goes_shrinks_to_its_first_size() {
        let axes = [Axis::new("M", 100), Axis::new("K", 100)];
        let ragged_second_tile = |size: &[usize]| size[1] > 16 && !size[1].is_multiple_of(16);
        assert_eq!(smallest(&axes, [77, 93].into(), ragged_second_tile), [1, 17].into());
        assert_eq!(smallest(&axes, [77, 93].into(), |size| size[0] >= 43), [43, 1].into());
    }

    #[test]
    fn drawn_and_shrunk_sizes_keep_to_their_axes() {
        let axes = [Axis::new("N", 200).multiples_of(16)];
        let mut runner = runner(3);
        assert!((0..100).all(|_| axes[0].allows(AnySize(&axes).new_tree(&mut runner).unwrap().current()[0])));
        assert_eq!(smallest(&axes, [192].into(), |size| size[0] > 20), [32].into());
    }
}
