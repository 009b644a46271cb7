//! One kernel for every shape.

use common::attempt::Attempt;
use common::attempt::Verdict::Misses;
use common::matmul::Scratch;
use warplab::prelude::*;

use crate::judge::any_shape::judge;
use crate::solutions::advanced::any_shape::by_method;
use crate::solutions::advanced::any_shape::rule::{self, Card};
use crate::solutions::advanced::wgmma;

fn always_small(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    size: [usize; 3],
    scratch: &Scratch,
) -> Result<()> {
    by_method(rule::small(size, Card::current()?), a, b, c, size, scratch)
}

pub fn all() -> Vec<Attempt> {
    let slow = |name, judge, target| {
        Attempt::judged("any-shape", name, judge, Misses(target)).at_size([5, 6, 7])
    };
    vec![
        slow("always-large", judge(wgmma::matmul), "SMs at work").and(|verdict| {
            // Each of the four shapes defeats it.
            let missed = verdict.goal.iter().filter(|target| !target.met);
            let missed: Vec<_> = missed.map(|target| &target.name[..6]).collect();
            let expected = ["share ", "share ", "values", "tensor", "share ", "launch"];
            assert_eq!(missed, expected);
        }),
        slow("always-small", judge(always_small), "loaded from global memory"),
    ]
}
