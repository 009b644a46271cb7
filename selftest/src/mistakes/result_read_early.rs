//! The result is read while its copy is still queued.

use warplab::prelude::*;

#[kernel]
fn double(x: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < x.len() {
        y[i] = 2.0 * x[i];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let x = DeviceBuffer::from_slice(x)?;
    let mut y = DeviceBuffer::zeroed(x.len())?;
    let mut result = LockedBuffer::new(&0.0, x.len())?;
    double(Launch::new(x.len().div_ceil(64), 64).stream(&stream), &x, &mut y)?;
    // SAFETY: it is not: nothing waits for the copy.
    unsafe { y.async_copy_to(&mut result, &stream)? };
    Ok(result.to_vec())
}
