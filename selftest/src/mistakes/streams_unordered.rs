//! One stream reads what another writes, and no event orders them.

use warplab::prelude::*;

#[kernel]
fn double(x: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < x.len() {
        y[i] = 2.0 * x[i];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let copies = Stream::new(StreamFlags::DEFAULT, None)?;
    let kernels = Stream::new(StreamFlags::DEFAULT, None)?;
    let pinned = LockedBuffer::from_slice(x)?;
    let mut x = DeviceBuffer::zeroed(x.len())?;
    let mut y = DeviceBuffer::zeroed(x.len())?;
    // SAFETY: both buffers live until the last line has waited for all streams.
    unsafe { x.async_copy_from(&pinned, &copies)? };
    double(Launch::new(x.len().div_ceil(64), 64).stream(&kernels), &x, &mut y)?;
    Ok(y.as_host_vec()?)
}
