//! C = A·B, with one thread for each element of C.

use warplab::prelude::*;

/// The side of a block, in threads.
const BLOCK: usize = 16;

/// Each thread computes one element of C. A has `k` columns; B and C have `n`.
#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, n: usize, k: usize) {
    // Your task:
    //   1. Work out this thread's row and column of C. The launch below says which is x and which is y.
    //   2. Add up the `k` products of that row of A and that column of B.
    //   3. Store the sum in C.
    todo!("compute one element of C");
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
