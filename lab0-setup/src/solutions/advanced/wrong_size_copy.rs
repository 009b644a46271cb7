//! An error that the driver catches only some of the time.

use warplab::cust::memory::memcpy_htod;
use warplab::prelude::*;

/// Asks the driver to copy all of `from` to `to`, whose whole allocation is far too small.
pub fn overflow(to: &mut DeviceBuffer<f32>, from: &[f32]) -> Result<()> {
    let (address, bytes) = (to.as_device_ptr().as_raw(), size_of_val(from));
    // SAFETY: `from` has that many bytes, and the driver refuses a copy that leaves its allocation.
    Ok(unsafe { memcpy_htod(address, from.as_ptr().cast(), bytes) }?)
}

/// Copies `from` to `to`. If their lengths differ it changes nothing, and the error gives both.
pub fn upload(to: &mut DeviceSlice<f32>, from: &[f32]) -> Result<()> {
    if to.len() != from.len() {
        let (given, room) = (from.len(), to.len());
        return Err(Error::msg(format!("cannot copy {given} values to a buffer of {room}")));
    }
    Ok(to.copy_from(from)?)
}
