//! C = A·B through shared tiles, for any size.

use warplab::prelude::*;

const TILE: usize = 16;

/// Each thread computes one element of C, and each block one tile of it.
#[kernel]
fn tiled_product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    let mut a_tile = shared!([[f32; TILE]; TILE]);
    let mut b_tile = shared!([[f32; TILE]; TILE]);

    // A grid's y ends at 65,535, which a tall C would pass. So the blocks are numbered along x alone.
    let tiles_across = n.div_ceil(TILE);
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let row = block_idx().x / tiles_across * TILE + ty;
    let column = block_idx().x % tiles_across * TILE + tx;

    // A thread outside C stays in the loop: it fills slots for the others, and they wait for it.
    let mut sum = 0.0;
    for start in (0..k).step_by(TILE) {
        // Beyond a matrix's edge a slot gets zero, which adds nothing to any sum.
        let (a_column, b_row) = (start + tx, start + ty);
        a_tile[(ty, tx)] = if row < m && a_column < k { a[row * k + a_column] } else { 0.0 };
        b_tile[(ty, tx)] = if b_row < k && column < n { b[b_row * n + column] } else { 0.0 };
        // Nobody may read a slot before its owner has filled it.
        sync_threads();

        for i in 0..TILE {
            sum += a_tile[(ty, i)] * b_tile[(i, tx)];
        }
        // Nobody may refill a slot while a slower thread still reads it.
        sync_threads();
    }
    if row < m && column < n {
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

    let launch = Launch::new(m.div_ceil(TILE) * n.div_ceil(TILE), (TILE, TILE));
    tiled_product(launch, &a, &b, &mut c, m, n, k)?;
    Ok(c.as_host_vec()?)
}
