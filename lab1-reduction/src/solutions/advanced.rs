//! The sum, the minimum and the maximum of up to 2,048 values in one block, by warp shuffles.

use warplab::prelude::*;

/// A way to make one value of two, for which their order and grouping do not matter.
#[device]
pub trait Operator: 'static {
    /// The result for no values. Combining with it changes nothing.
    fn identity() -> f32;

    fn combine(a: f32, b: f32) -> f32;
}

#[device]
pub struct Sum;

#[device]
impl Operator for Sum {
    fn identity() -> f32 {
        0.0
    }

    fn combine(a: f32, b: f32) -> f32 {
        a + b
    }
}

#[device]
pub struct Min;

#[device]
impl Operator for Min {
    fn identity() -> f32 {
        f32::INFINITY
    }

    fn combine(a: f32, b: f32) -> f32 {
        a.min(b)
    }
}

#[device]
pub struct Max;

#[device]
impl Operator for Max {
    fn identity() -> f32 {
        f32::NEG_INFINITY
    }

    fn combine(a: f32, b: f32) -> f32 {
        a.max(b)
    }
}

const MAX_WARPS: usize = 32;

/// Gives lane 0 the result for the values of all lanes. The whole warp must call it.
#[device]
fn reduce_warp<Op: Operator>(mut value: f32) -> f32 {
    #[unroll]
    for step in 1..=WARP_SIZE.ilog2() {
        let distance = WARP_SIZE >> step;
        value = Op::combine(value, warp::shuffle_down(FULL_MASK, value, distance));
    }
    value
}

/// One block, of whole warps.
#[kernel(instances(<Sum>, <Min>, <Max>))]
fn reduce_block<Op: Operator>(x: Global<f32>, mut result: Global<f32>) {
    let mut warp_results = shared!([f32; MAX_WARPS]);
    let (t, threads) = (thread_idx().x, block_dim().x);
    let (warp, lane) = (t / WARP_SIZE, lane_id());

    // A thread beyond the end keeps the identity, and stays: the shuffles need every lane.
    let mut value = Op::identity();
    for i in (t..x.len()).step_by(threads) {
        value = Op::combine(value, x[i]);
    }
    value = reduce_warp::<Op>(value);
    if lane == 0 {
        warp_results[warp] = value;
    }
    // The first warp must not read a slot before the warp that owns it has filled it.
    sync_threads();

    if warp == 0 {
        let value = if lane < threads / WARP_SIZE { warp_results[lane] } else { Op::identity() };
        let value = reduce_warp::<Op>(value);
        if lane == 0 {
            result[0] = value;
        }
    }
}

/// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
pub fn reduce<Op: Operator>(x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    let warps = x.len().div_ceil(2 * WARP_SIZE).clamp(1, MAX_WARPS);
    reduce_block::<Op>(Launch::new(1, warps * WARP_SIZE), x, result)
}
