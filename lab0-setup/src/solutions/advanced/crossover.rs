//! c = a + b in three ways, for the `crossover` command to time with your stopwatch.
//!
//! All vectors have one length, which is not 0. Each function is timed as a whole.

use warplab::prelude::*;

use crate::tasks::crossover::DeviceVectors;

const BLOCK: usize = 256;

#[kernel]
fn add_elements(a: Global<f32>, b: Global<f32>, mut c: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < c.len() {
        c[i] = a[i] + b[i];
    }
}

/// On one core of the CPU.
pub fn on_cpu(a: &[f32], b: &[f32], c: &mut [f32]) {
    // Iterators need no bounds checks, so the compiler can use the CPU's vector instructions.
    for ((c, a), b) in c.iter_mut().zip(a).zip(b) {
        *c = a + b;
    }
}

/// For data that is on the device, and stays there: `device.c = device.a + device.b`.
pub fn on_gpu(device: &mut DeviceVectors) -> Result<()> {
    let launch = Launch::new(device.c.len().div_ceil(BLOCK), BLOCK);
    add_elements(launch, &device.a, &device.b, &mut device.c)
}

/// For data that starts and ends on the host. `device` has room for it, and holds old values.
pub fn with_transfers(
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
    device: &mut DeviceVectors,
) -> Result<()> {
    device.a.copy_from(a)?;
    device.b.copy_from(b)?;
    on_gpu(device)?;
    Ok(device.c.copy_to(c)?)
}
