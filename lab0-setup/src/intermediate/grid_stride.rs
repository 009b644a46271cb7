//! c = a + b, on a grid that is sized for the device and not for the data.

use warplab::prelude::*;

const BLOCK: usize = 256;
const BLOCKS_PER_SM: usize = 4;

#[kernel]
fn add_strided(a: Global<f32>, b: Global<f32>, mut c: Global<f32>) {
    // Your task: cover all of `c`, however few threads the grid has.
    todo!("write the kernel");
}

/// `a` and `b` have the same length, which may be 0.
pub fn add(a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    // Your task: one launch, of `BLOCKS_PER_SM` blocks for each SM of the device.
    todo!("write the host code")
}
