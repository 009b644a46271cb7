//! The sum of 512 values, by a tree in shared memory.

use warplab::prelude::*;

const LEN: usize = 512;

/// One block of `LEN` threads, one for each value.
#[kernel]
fn tree_sum(x: Global<f32>, mut result: Global<f32>) {
    let mut sums = shared!([f32; LEN]);
    let t = thread_idx().x;

    sums[t] = x[t];
    // Nobody may read a slot before its owner has filled it.
    sync_threads();

    let mut stride = 1;
    while stride < LEN {
        if t.is_multiple_of(2 * stride) {
            sums[t] += sums[t + stride];
        }
        // The next step must not read a slot that a slower thread has yet to add to.
        sync_threads();
        stride *= 2;
    }
    if t == 0 {
        result[0] = sums[0];
    }
}

/// `x` has `LEN` values, and `result` has room for one. Both are on the device.
pub fn sum(x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    tree_sum(Launch::new(1, LEN), x, result)
}
