//! The input gets device memory, but is never copied there.

use warplab::prelude::*;

#[kernel]
fn double(x: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < x.len() {
        y[i] = 2.0 * x[i];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    // SAFETY: the host never reads this memory.
    let on_the_device = unsafe { DeviceBuffer::uninitialized(x.len())? };
    let mut y = DeviceBuffer::zeroed(x.len())?;
    double(Launch::new(x.len().div_ceil(64), 64), &on_the_device, &mut y)?;
    Ok(y.as_host_vec()?)
}
