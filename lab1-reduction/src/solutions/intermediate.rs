//! The sum of up to 2,048 values in one block, with full warps and no bank conflicts.

use warplab::prelude::*;

/// One block, in which each thread takes two values. Its size is a power of two.
#[kernel]
fn tree_sum(x: Global<f32>, mut result: Global<f32>) {
    let mut sums = dynamic_shared!(f32);
    let (t, threads) = (thread_idx().x, block_dim().x);

    // A thread beyond the end still fills its slot, with a zero, because the tree reads every slot.
    let first = if t < x.len() { x[t] } else { 0.0 };
    let second = if t + threads < x.len() { x[t + threads] } else { 0.0 };
    sums[t] = first + second;
    // Nobody may read a slot before its owner has filled it.
    sync_threads();

    // Folding the upper half onto the lower keeps the working threads together, in whole warps, and
    // gives neighbouring lanes neighbouring banks.
    let mut half = threads / 2;
    while half > 0 {
        if t < half {
            sums[t] += sums[t + half];
        }
        // The next step must not read a slot that a slower thread has yet to add to.
        sync_threads();
        half /= 2;
    }
    if t == 0 {
        result[0] = sums[0];
    }
}

/// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
pub fn sum(x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    // For no values this is one thread, which writes the 0.
    let threads = x.len().div_ceil(2).next_power_of_two();
    let launch = Launch::new(1, threads).shared_bytes(threads * size_of::<f32>());
    tree_sum(launch, x, result)
}
