//! A product on tensor cores, warp by warp.

use common::matmul::tuned::{Code, Tuned};
use common::{Judge, Target};

use super::targets::{
    LARGE_TILES, NO_CONFLICTS, ON_TENSOR_CORES, THREE_PRODUCTS, WAVEFRONTS, wavefronts,
};

pub fn judge(code: Code) -> Judge {
    let few_loads = Target::at_most(
        WAVEFRONTS,
        2.0,
        wavefronts,
        "give a warp at least 32×32 of C, and use each result of `load_matrices` for a whole row or column of its tiles",
    );
    let goal = [ON_TENSOR_CORES, THREE_PRODUCTS, LARGE_TILES, few_loads, NO_CONFLICTS];
    Judge::new(Tuned::split(code).needing("sm_80")).with_goal(goal)
}
