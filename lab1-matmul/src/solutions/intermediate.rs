//! C = A·B for any size, with the host's side too.

use warplab::prelude::*;

/// The side of a block, in threads.
const BLOCK: usize = 16;

/// Each thread computes one element of C.
#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    // A grid's y ends at 65,535, which a tall C would pass. So the blocks are numbered along x alone.
    let blocks_across = n.div_ceil(BLOCK);
    let row = block_idx().x / blocks_across * BLOCK + thread_idx().y;
    let column = block_idx().x % blocks_across * BLOCK + thread_idx().x;

    // Both tests are needed: a column past the edge has the index of an element in the next row.
    if row < m && column < n {
        let mut sum = 0.0;
        for i in 0..k {
            sum += a[row * k + i] * b[i * n + column];
        }
        c[row * n + column] = sum;
    }
}

/// A is `m`×`k` and B is `k`×`n`, both row-major. Any of the sizes may be 0.
pub fn matmul(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    // A grid cannot be empty.
    if m == 0 || n == 0 {
        return Ok(Vec::new());
    }
    let a = DeviceBuffer::from_slice(a)?;
    let b = DeviceBuffer::from_slice(b)?;
    let mut c = DeviceBuffer::zeroed(m * n)?;

    let launch = Launch::new(m.div_ceil(BLOCK) * n.div_ceil(BLOCK), (BLOCK, BLOCK));
    product(launch, &a, &b, &mut c, m, n, k)?;
    // The copy waits for the kernel.
    Ok(c.as_host_vec()?)
}
