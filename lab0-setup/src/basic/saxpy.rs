//! y ← a·x + y: "single-precision a times x plus y".

use warplab::prelude::*;

const BLOCK: usize = 256;

#[kernel]
fn scale_and_add(a: f32, x: Global<f32>, mut y: Global<f32>) {
    // Your task: let this thread update one element of `y` in place.
    todo!("write the kernel");
}

/// The new y. `x` and `y` have the same length, which may be 0.
pub fn saxpy(a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    // Your task: copy the vectors to the device, launch the kernel, and copy y back.
    todo!("write the host code")
}
