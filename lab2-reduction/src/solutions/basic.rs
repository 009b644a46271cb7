//! A sum of any length, by launching one kernel until a single value is left.

use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

const THREADS: usize = 256;

/// Each block writes the sum of its `THREADS` values to its own element of `sums`.
#[kernel]
fn block_sums(x: Global<f32>, mut sums: Global<f32>) {
    let slots = shared!([f32; MAX_WARPS]);

    // A thread beyond the end brings a zero, because `block_sum` needs every thread.
    let i = block_idx().x * THREADS + thread_idx().x;
    let sum = block_sum(if i < x.len() { x[i] } else { 0.0 }, slots);
    if thread_idx().x == 0 {
        sums[block_idx().x] = sum;
    }
}

/// A shorter row with the same sum. It has at least one value.
fn shorten(x: &DeviceSlice<f32>) -> Result<DeviceBuffer<f32>> {
    let blocks = x.len().div_ceil(THREADS).max(1);
    let mut sums = DeviceBuffer::zeroed(blocks)?;
    block_sums(Launch::new(blocks, THREADS), x, &mut sums)?;
    Ok(sums)
}

/// `x` is on the device, and may have any length.
pub fn sum(x: &DeviceSlice<f32>) -> Result<f32> {
    let mut sums = shorten(x)?;
    // A launch starts only when the one before has ended, which is the barrier between blocks.
    while sums.len() > 1 {
        sums = shorten(&sums)?;
    }
    Ok(sums.as_host_vec()?[0])
}
