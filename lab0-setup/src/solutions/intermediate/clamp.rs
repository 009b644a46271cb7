//! One function, for both a loop on the CPU and a kernel.

use warplab::prelude::*;

const BLOCK: usize = 256;

/// The number from `low` to `high` that is nearest to `value`. A NaN becomes `low`.
#[device]
pub fn clamp(value: f32, low: f32, high: f32) -> f32 {
    // `max` returns the operand that is not a NaN, so it must come first.
    value.max(low).min(high)
}

#[kernel]
fn clamp_elements(mut values: Global<f32>, low: f32, high: f32) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < values.len() {
        values[i] = clamp(values[i], low, high);
    }
}

/// Each of `values`, clamped by the CPU.
pub fn on_cpu(values: &[f32], low: f32, high: f32) -> Vec<f32> {
    values.iter().map(|&value| clamp(value, low, high)).collect()
}

/// Each of `values`, clamped by a kernel. There may be none.
pub fn on_gpu(values: &[f32], low: f32, high: f32) -> Result<Vec<f32>> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    let mut values = DeviceBuffer::from_slice(values)?;
    clamp_elements(Launch::new(values.len().div_ceil(BLOCK), BLOCK), &mut values, low, high)?;
    Ok(values.as_host_vec()?)
}
