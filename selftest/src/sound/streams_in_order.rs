//! A copy on one stream and a kernel on another are ordered by an event.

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
    let mut pinned = LockedBuffer::from_slice(x)?;
    let mut x = DeviceBuffer::zeroed(x.len())?;
    let mut y = DeviceBuffer::zeroed(x.len())?;
    let copied = Event::new(EventFlags::DISABLE_TIMING)?;
    // SAFETY: both buffers live, and the host leaves them alone, until it has waited below.
    unsafe { x.async_copy_from(&pinned, &copies)? };
    copied.record(&copies)?;
    kernels.wait_event(copied, StreamWaitEventFlags::DEFAULT)?;
    double(Launch::new(x.len().div_ceil(64), 64).stream(&kernels), &x, &mut y)?;
    // SAFETY: as above.
    unsafe { y.async_copy_to(&mut pinned, &kernels)? };
    kernels.synchronize()?;
    Ok(pinned.to_vec())
}
