//! The device memory that `crossover` works in.

use warplab::prelude::DeviceBuffer;

/// Three buffers of one length.
pub struct DeviceVectors {
    pub a: DeviceBuffer<f32>,
    pub b: DeviceBuffer<f32>,
    pub c: DeviceBuffer<f32>,
}
