//! One function, for both a loop on the CPU and a kernel.

use warplab::prelude::*;

/// The number from `low` to `high` that is nearest to `value`. A NaN becomes `low`.
pub fn clamp(value: f32, low: f32, high: f32) -> f32 {
    // Your task: write the rule once, here, and let both functions below use it.
    todo!("write the rule")
}

// Your task: a kernel that calls `clamp`.

/// Each of `values`, clamped by the CPU.
pub fn on_cpu(values: &[f32], low: f32, high: f32) -> Vec<f32> {
    todo!("write the loop")
}

/// Each of `values`, clamped by a kernel. There may be none.
pub fn on_gpu(values: &[f32], low: f32, high: f32) -> Result<Vec<f32>> {
    todo!("write the kernel and its host code")
}
