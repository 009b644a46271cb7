//! The sum of up to 2,048 values in one block, with full warps and no bank conflicts.

use warplab::prelude::*;

/// One block, in which each thread takes two values.
#[kernel]
fn tree_sum(x: Global<f32>, mut result: Global<f32>) {
    let mut sums = dynamic_shared!(f32);

    // Your task: a tree in which the threads at work, and the slots that they use, are neighbours.
    // `x` may end before the block's last value.
    todo!("write the kernel");
}

/// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
pub fn sum(x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    // Your task: choose the block's size from `x.len()`, and launch it with enough shared memory.
    todo!("write the launch")
}
