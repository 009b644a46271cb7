//! C = A·B through shared tiles, for any size.

use warplab::prelude::*;

const TILE: usize = 16;

/// Each thread computes one element of C, and each block one tile of it.
#[kernel]
fn tiled_product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    // Your task: the tiled product, for sizes that need not be multiples of `TILE`. The last tiles
    // hang over the edges of A, B and C, yet every thread of a block must reach every barrier.
    todo!("write the kernel");
}

/// A is `m`×`k` and B is `k`×`n`, both row-major. Any of the sizes may be 0.
pub fn matmul(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    // Your task: copy A and B to the device, make room for C, launch enough blocks to cover it, and
    // copy it back.
    todo!("write the host code")
}
