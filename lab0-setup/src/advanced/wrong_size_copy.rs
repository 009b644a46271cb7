//! An error that the driver catches only some of the time.

use warplab::prelude::*;

/// Asks the driver to copy all of `from` to `to`, whose whole allocation is far too small.
pub fn overflow(to: &mut DeviceBuffer<f32>, from: &[f32]) -> Result<()> {
    // Your task: go round `cust`'s own check with `memcpy_htod`, and return the driver's answer.
    todo!("provoke the error")
}

/// Copies `from` to `to`. If their lengths differ it changes nothing, and the error gives both.
pub fn upload(to: &mut DeviceSlice<f32>, from: &[f32]) -> Result<()> {
    // Your task: a copy that neither panics nor leaves the check to the driver.
    todo!("handle the error")
}
