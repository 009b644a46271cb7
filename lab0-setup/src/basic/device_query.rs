//! Asks the driver what a device is.

use warplab::cust::device::{Device, DeviceAttribute};
use warplab::prelude::*;

use crate::tasks::device_query::Properties;

/// The properties of `device`, which may be the emulator or any GPU.
pub fn query(device: Device) -> Result<Properties> {
    let get = |attribute| device.get_attribute(attribute).map(|value| value as usize);
    // Your task: ask the device for the other properties. The manual lists the attributes.
    Ok(Properties {
        warp_size: get(DeviceAttribute::WarpSize)?,
        name: todo!(),
        compute_capability: todo!(),
        sm_count: todo!(),
        memory_bytes: todo!(),
        shared_bytes_per_block: todo!(),
        threads_per_block: todo!(),
        // No attribute has this one: the most warps that the whole device holds at one time.
        resident_warps: todo!(),
    })
}
