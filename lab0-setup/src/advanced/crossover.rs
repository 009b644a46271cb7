//! c = a + b in three ways, for the `crossover` command to time with your stopwatch.
//!
//! All vectors have one length, which is not 0. Each function is timed as a whole.

use warplab::prelude::*;

use crate::tasks::crossover::DeviceVectors;

// Your task: a kernel, and the three functions. Let each do what it must, and no more.

/// On one core of the CPU.
pub fn on_cpu(a: &[f32], b: &[f32], c: &mut [f32]) {
    todo!("add on the CPU")
}

/// For data that is on the device, and stays there: `device.c = device.a + device.b`.
pub fn on_gpu(device: &mut DeviceVectors) -> Result<()> {
    todo!("add on the GPU")
}

/// For data that starts and ends on the host. `device` has room for it, and holds old values.
pub fn with_transfers(
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
    device: &mut DeviceVectors,
) -> Result<()> {
    todo!("add on the GPU, with the copies")
}
