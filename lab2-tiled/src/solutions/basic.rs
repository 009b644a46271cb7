//! C = A·B through shared tiles, for sizes that are multiples of the tile.

use warplab::prelude::*;

const TILE: usize = 16;

/// Each thread computes one element of C, and each block one tile of it.
#[kernel]
fn tiled_product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, n: usize, k: usize) {
    let mut a_tile = shared!([[f32; TILE]; TILE]);
    let mut b_tile = shared!([[f32; TILE]; TILE]);

    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let row = block_idx().y * TILE + ty;
    let column = block_idx().x * TILE + tx;

    let mut sum = 0.0;
    for start in (0..k).step_by(TILE) {
        a_tile[(ty, tx)] = a[row * k + start + tx];
        b_tile[(ty, tx)] = b[(start + ty) * n + column];
        // Nobody may read a slot before its owner has filled it.
        sync_threads();

        for i in 0..TILE {
            sum += a_tile[(ty, i)] * b_tile[(i, tx)];
        }
        // Nobody may refill a slot while a slower thread still reads it.
        sync_threads();
    }
    c[row * n + column] = sum;
}

/// A is `m`×`k` and B is `k`×`n`, both row-major. All three sizes are multiples of `TILE`.
pub fn matmul(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    let a = DeviceBuffer::from_slice(a)?;
    let b = DeviceBuffer::from_slice(b)?;
    let mut c = DeviceBuffer::zeroed(m * n)?;

    let launch = Launch::new((n / TILE, m / TILE), (TILE, TILE));
    tiled_product(launch, &a, &b, &mut c, n, k)?;
    Ok(c.as_host_vec()?)
}
