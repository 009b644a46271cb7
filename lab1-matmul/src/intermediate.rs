//! C = A·B for any size, with the host's side too.

use warplab::prelude::*;

/// Each thread computes one element of C.
#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    // Your task: the product again, but the last blocks may now hang over the edges of C.
    todo!("write the kernel");
}

/// A is `m`×`k` and B is `k`×`n`, both row-major. Any of the sizes may be 0.
pub fn matmul(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    // Your task: copy A and B to the device, make room for C, launch enough blocks to cover it, and
    // copy it back.
    todo!("write the host code")
}
