//! An asynchronous copy from an ordinary slice.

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
    // SAFETY: `x` lives until the last line has waited for the stream.
    let x = unsafe { DeviceBuffer::from_slice_async(x, &stream)? };
    let mut y = DeviceBuffer::zeroed(x.len())?;
    double(Launch::new(x.len().div_ceil(64), 64).stream(&stream), &x, &mut y)?;
    Ok(y.as_host_vec()?)
}
