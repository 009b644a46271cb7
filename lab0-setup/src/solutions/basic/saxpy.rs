//! y ← a·x + y: "single-precision a times x plus y".

use warplab::prelude::*;

const BLOCK: usize = 256;

#[kernel]
fn scale_and_add(a: f32, x: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < y.len() {
        y[i] += a * x[i];
    }
}

/// The new y. `x` and `y` have the same length, which may be 0.
pub fn saxpy(a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    if y.is_empty() {
        return Ok(Vec::new());
    }
    let x = DeviceBuffer::from_slice(x)?;
    let mut y = DeviceBuffer::from_slice(y)?;
    scale_and_add(Launch::new(y.len().div_ceil(BLOCK), BLOCK), a, &x, &mut y)?;
    Ok(y.as_host_vec()?)
}
