//! The sum within one block, as in Lab 1.2. Every level may use it.

use warplab::prelude::*;

/// The most warps in a block.
pub const MAX_WARPS: usize = 32;

/// Gives thread 0 the sum of every thread's `value`. What the others get is of no use.
///
/// The block must be of whole warps, and all its threads must call this. `slots` is a
/// `shared!([f32; MAX_WARPS])`. A second call needs slots of its own, or a barrier before it.
#[device]
pub fn block_sum(value: f32, mut slots: Shared<f32>) -> f32 {
    let (warp, lane) = (thread_idx().x / WARP_SIZE, lane_id());
    let sum = warp_sum(value);
    if lane == 0 {
        slots[warp] = sum;
    }
    // The first warp must not read a slot before the warp that owns it has filled it.
    sync_threads();

    if warp > 0 {
        return 0.0;
    }
    warp_sum(if lane < block_dim().x / WARP_SIZE { slots[lane] } else { 0.0 })
}

/// Gives lane 0 the sum of every lane's `value`.
#[device]
fn warp_sum(mut value: f32) -> f32 {
    #[unroll]
    for step in 1..=WARP_SIZE.ilog2() {
        let distance = WARP_SIZE >> step;
        value += warp::shuffle_down(FULL_MASK, value, distance);
    }
    value
}
