//! C = A·B, with one thread for each element of C.

use warplab::prelude::*;

/// The side of a block, in threads.
const BLOCK: usize = 16;

/// Each thread computes one element of C. A has `k` columns; B and C have `n`.
#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, n: usize, k: usize) {
    let row = block_idx().y * block_dim().y + thread_idx().y;
    let column = block_idx().x * block_dim().x + thread_idx().x;

    // A local variable lives in a register, so C is touched only once.
    let mut sum = 0.0;
    for i in 0..k {
        sum += a[row * k + i] * b[i * n + column];
    }
    c[row * n + column] = sum;
}

/// A is `m`×`k` and B is `k`×`n`, both row-major. All three sizes are multiples of `BLOCK`.
pub fn matmul(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    let a = DeviceBuffer::from_slice(a)?;
    let b = DeviceBuffer::from_slice(b)?;
    let mut c = DeviceBuffer::zeroed(m * n)?;

    // A shape is (x, y): x runs across the columns of C, and y down its rows.
    let launch = Launch::new((n / BLOCK, m / BLOCK), (BLOCK, BLOCK));
    product(launch, &a, &b, &mut c, n, k)?;
    Ok(c.as_host_vec()?)
}
