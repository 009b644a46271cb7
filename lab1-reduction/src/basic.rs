//! The sum of 512 values, by a tree in shared memory.

use warplab::prelude::*;

const LEN: usize = 512;

/// One block of `LEN` threads, one for each value.
#[kernel]
fn tree_sum(x: Global<f32>, mut result: Global<f32>) {
    let mut sums = shared!([f32; LEN]);
    let t = thread_idx().x;

    // Your task:
    //   1. Copy this thread's value of `x` into `sums[t]`.
    //   2. For `stride` = 1, 2, 4, .. below `LEN`: if `t` is a multiple of `2 * stride`, add the slot
    //      that lies `stride` further on to `sums[t]`.
    //   3. Let one thread write the total to `result[0]`.
    //   4. Call `sync_threads()` wherever a thread must wait for the others.
    todo!("sum the values by a tree");
}

/// `x` has `LEN` values, and `result` has room for one. Both are on the device.
pub fn sum(x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    tree_sum(Launch::new(1, LEN), x, result)
}
