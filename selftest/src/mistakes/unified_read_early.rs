//! Unified memory is read while the kernel that fills it is still queued.

use warplab::prelude::*;

#[kernel]
fn double(x: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < x.len() {
        y[i] = 2.0 * x[i];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let x = UnifiedBuffer::from_slice(x)?;
    let mut y = UnifiedBuffer::new(&0.0, x.len())?;
    double(Launch::new(x.len().div_ceil(64), 64), &x, &mut y)?;
    Ok(y.to_vec())
}
