//! The exercises, each with the rules of its level.

use common::Exercise;

use crate::rules;

pub fn exercises() -> Vec<Exercise> {
    vec![
        #[cfg(any(test, level = "basic"))]
        rules::basic("knobs", super::basic::matmul, |_, _| {
            rules::spare_registers(super::basic::KNOBS)
        }),
        #[cfg(any(test, level = "intermediate"))]
        rules::intermediate("pipeline", super::intermediate::matmul, super::intermediate::ARCH),
        #[cfg(any(test, level = "advanced"))]
        rules::tensor_cores("tensor-cores", super::advanced::mma::matmul),
        #[cfg(any(test, level = "advanced"))]
        rules::warpgroups("warpgroups", super::advanced::wgmma::matmul),
    ]
}
