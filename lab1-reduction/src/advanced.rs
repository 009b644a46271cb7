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
        todo!("the minimum of no values")
    }

    fn combine(a: f32, b: f32) -> f32 {
        todo!("the lesser")
    }
}

#[device]
pub struct Max;

#[device]
impl Operator for Max {
    fn identity() -> f32 {
        todo!("the maximum of no values")
    }

    fn combine(a: f32, b: f32) -> f32 {
        todo!("the greater")
    }
}

/// One block.
#[kernel(instances(<Sum>, <Min>, <Max>))]
fn reduce_block<Op: Operator>(x: Global<f32>, mut result: Global<f32>) {
    // Your task: reduce within each warp by shuffles, and then reduce the warps' results.
    todo!("write the kernel");
}

/// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
pub fn reduce<Op: Operator>(x: &DeviceSlice<f32>, result: &mut DeviceSlice<f32>) -> Result<()> {
    // Your task: choose the block's size, and launch `reduce_block::<Op>`.
    todo!("write the launch")
}
