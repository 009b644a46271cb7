//! A sum of any length in two launches, on a grid whose size follows the device.

use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

/// The device memory that `sum` needs. It is made once, and serves many calls of any length.
pub struct Scratch {
    /// One for each block.
    partial_sums: DeviceBuffer<f32>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        // Your task: decide how many blocks fill the device, from `sm_count()?`.
        todo!("allocate the partial sums")
    }
}

/// Each block writes the sum of its share of `x` to its own element of `sums`.
#[kernel]
fn block_sums(x: Global<f32>, mut sums: Global<f32>) {
    // Your task: let each thread add up its values in a grid-stride loop, and then sum the block.
    todo!("write the kernel");
}

/// `x` may have any length, and `result` has room for one value. Both are on the device.
pub fn sum(
    x: &DeviceSlice<f32>,
    scratch: &mut Scratch,
    result: &mut DeviceSlice<f32>,
) -> Result<()> {
    todo!("write the launches")
}
