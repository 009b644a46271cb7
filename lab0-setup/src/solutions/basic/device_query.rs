//! Asks the driver what a device is.

use warplab::cust::device::{Device, DeviceAttribute};
use warplab::prelude::*;

use crate::tasks::device_query::Properties;

/// The properties of `device`, which may be the emulator or any GPU.
pub fn query(device: Device) -> Result<Properties> {
    let get = |attribute| device.get_attribute(attribute).map(|value| value as usize);
    let warp_size = get(DeviceAttribute::WarpSize)?;
    let sm_count = get(DeviceAttribute::MultiprocessorCount)?;
    Ok(Properties {
        warp_size,
        name: device.name()?,
        compute_capability: (
            get(DeviceAttribute::ComputeCapabilityMajor)?,
            get(DeviceAttribute::ComputeCapabilityMinor)?,
        ),
        sm_count,
        memory_bytes: device.total_memory()?,
        shared_bytes_per_block: get(DeviceAttribute::MaxSharedMemoryPerBlock)?,
        threads_per_block: get(DeviceAttribute::MaxThreadsPerBlock)?,
        resident_warps: sm_count * get(DeviceAttribute::MaxThreadsPerMultiprocessor)? / warp_size,
    })
}
