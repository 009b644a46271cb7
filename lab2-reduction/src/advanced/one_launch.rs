//! A sum of any length in one launch, with 16-byte loads and the same bits on every run.

use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

/// The device memory that `sum` needs. It is made once, and serves many calls of any length.
pub struct Scratch {
    // Your task: the buffers through which blocks hand over their sums.
}

impl Scratch {
    pub fn new() -> Result<Self> {
        todo!("allocate the scratch space")
    }
}

/// `x` may have any length, and starts at a multiple of 16 bytes. `result` has room for one value.
/// Both are on the device.
pub fn sum(
    x: &DeviceSlice<f32>,
    scratch: &mut Scratch,
    result: &mut DeviceSlice<f32>,
) -> Result<()> {
    // Your task: write a kernel, and launch it once. It must leave `scratch` ready for the next call.
    todo!("write the kernel and its launch")
}
