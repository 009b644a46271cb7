//! A sum of any length in two launches, on a grid whose size follows the device.

use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

const THREADS: usize = 256;
/// Together they are as many threads as any SM holds.
const BLOCKS_PER_SM: usize = 8;

/// The device memory that `sum` needs. It is made once, and serves many calls of any length.
pub struct Scratch {
    /// One for each block.
    partial_sums: DeviceBuffer<f32>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Self { partial_sums: DeviceBuffer::zeroed(BLOCKS_PER_SM * sm_count()?)? })
    }
}

/// Each block writes the sum of its share of `x` to its own element of `sums`.
#[kernel]
fn block_sums(x: Global<f32>, mut sums: Global<f32>) {
    let slots = shared!([f32; MAX_WARPS]);

    // Striding by the whole grid keeps neighbouring threads on neighbouring values in every pass.
    let first = block_idx().x * THREADS + thread_idx().x;
    let mut sum = 0.0;
    for i in (first..x.len()).step_by(grid_dim().x * THREADS) {
        sum += x[i];
    }
    let sum = block_sum(sum, slots);
    if thread_idx().x == 0 {
        sums[block_idx().x] = sum;
    }
}

/// `x` may have any length, and `result` has room for one value. Both are on the device.
pub fn sum(
    x: &DeviceSlice<f32>,
    scratch: &mut Scratch,
    result: &mut DeviceSlice<f32>,
) -> Result<()> {
    let blocks = x.len().div_ceil(THREADS).clamp(1, scratch.partial_sums.len());
    // The slots beyond these may hold sums of an earlier, longer input.
    let mut partial_sums = scratch.partial_sums.index(..blocks);
    block_sums(Launch::new(blocks, THREADS), x, &mut partial_sums)?;
    block_sums(Launch::new(1, THREADS), &partial_sums, result)
}
