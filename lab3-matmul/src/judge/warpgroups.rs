//! A product on tensor cores, by whole warpgroups.

use common::matmul::tuned::{Code, Tuned};
use common::{Judge, Target};

use super::targets::{LARGE_TILES, ON_TENSOR_CORES, THREE_PRODUCTS, product};

pub fn judge(code: Code) -> Judge {
    let large_instructions = Target::at_least(
        "tensor multiply-adds for each warp operation",
        8192.0,
        |report, _| {
            let counters = product(report);
            counters.tensor_multiply_adds as f64 / counters.warp_operations.max(1) as f64
        },
        "multiply with `warpgroup::Accumulator`, straight from shared memory",
    );
    let goal = [ON_TENSOR_CORES, THREE_PRODUCTS, LARGE_TILES, large_instructions];
    Judge::new(Tuned::split(code).needing("sm_90a")).with_goal(goal)
}
