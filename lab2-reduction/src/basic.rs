//! A sum of any length, by launching one kernel until a single value is left.

use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

const THREADS: usize = 256;

/// Each block writes the sum of its `THREADS` values to its own element of `sums`.
#[kernel]
fn block_sums(x: Global<f32>, mut sums: Global<f32>) {
    let slots = shared!([f32; MAX_WARPS]);

    // Your task:
    //   1. Load this thread's value. The last block may reach beyond the end of `x`.
    //   2. Call `block_sum(value, slots)` in every thread.
    //   3. Let thread 0 store what it got.
    todo!("sum this block's values");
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

    // Your task: shorten `sums` until one value is left, and copy that to the host.
    todo!("launch until one value is left")
}
