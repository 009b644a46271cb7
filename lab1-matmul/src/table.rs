//! The exercises. `rules.rs` says how each is judged.

use common::Exercise;

use crate::rules;

pub fn exercises() -> Vec<Exercise> {
    vec![
        #[cfg(any(test, level = "basic"))]
        rules::basic("one-output", super::basic::matmul),
        #[cfg(any(test, level = "intermediate"))]
        rules::intermediate("any-size", super::intermediate::matmul),
        #[cfg(any(test, level = "advanced"))]
        rules::advanced("gemm", super::advanced::gemm),
    ]
}
