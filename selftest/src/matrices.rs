//! The host code that the wrong matrix products share.

use warplab::prelude::*;

/// Copies A and B to the device, lets `launch` fill a zeroed C, and copies that back.
pub fn with_matrices(
    a: &[f32],
    b: &[f32],
    outputs: usize,
    launch: impl FnOnce(&DeviceBuffer<f32>, &DeviceBuffer<f32>, &mut DeviceBuffer<f32>) -> Result<()>,
) -> Result<Vec<f32>> {
    let (a, b) = (DeviceBuffer::from_slice(a)?, DeviceBuffer::from_slice(b)?);
    let mut c = DeviceBuffer::zeroed(outputs)?;
    launch(&a, &b, &mut c)?;
    Ok(c.as_host_vec()?)
}
