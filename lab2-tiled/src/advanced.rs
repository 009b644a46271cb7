//! C = A·B, fast.
//!
//! This code is right already. Run it to see what it costs and what the goal is. Then rewrite it, so
//! that a block shares tiles of A and B, and each thread keeps a small square of C in registers.

use warplab::prelude::*;

const BLOCK: usize = 16;

/// Each thread computes one element of C, straight from global memory.
#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    let row = block_idx().y * BLOCK + thread_idx().y;
    let column = block_idx().x * BLOCK + thread_idx().x;
    if row < m && column < n {
        let mut sum = 0.0;
        for i in 0..k {
            sum += a[row * k + i] * b[i * n + column];
        }
        c[row * n + column] = sum;
    }
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    m: usize,
    n: usize,
    k: usize,
) -> Result<()> {
    if m == 0 || n == 0 {
        return Ok(());
    }
    let launch = Launch::new((n.div_ceil(BLOCK), m.div_ceil(BLOCK)), (BLOCK, BLOCK));
    product(launch, a, b, c, m, n, k)
}
