//! C = α·op(A)·op(B) + β·C, with coalesced loads in every transposition.

use common::matmul::gemm::Problem;
use warplab::prelude::*;

// Your kernels go here.

/// All three matrices are row-major and on the device, and any of the sizes may be 0.
///
/// A is stored as `m`×`k`, or as `k`×`m` if it is transposed. B is stored as `k`×`n`, or as `n`×`k`.
/// C is `m`×`n`. If `beta` is 0, C holds rubbish and must not be read.
pub fn gemm(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    problem: Problem,
) -> Result<()> {
    let Problem { m, n, k, alpha, beta, a_is_transposed, b_is_transposed } = problem;
    // Your task: first make all four transpositions right. Then read what each costs, and meet the goal.
    todo!("write the kernels, and launch them")
}
