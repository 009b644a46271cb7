//! The part of the last tiles that lies beyond K keeps the values of the tiles before.

use warplab::prelude::*;

use crate::matrices::with_matrices;

const T: usize = 16;

#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    let mut a_tile = shared!([[f32; T]; T]);
    let mut b_tile = shared!([[f32; T]; T]);
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    let (row, column) = (block_idx().y * T + ty, block_idx().x * T + tx);
    let mut sum = 0.0;
    for start in (0..k).step_by(T) {
        let (i, j) = (start + tx, start + ty);
        if i < k || start == 0 {
            a_tile[(ty, tx)] = if row < m && i < k { a[row * k + i] } else { 0.0 };
        }
        if j < k || start == 0 {
            b_tile[(ty, tx)] = if j < k && column < n { b[j * n + column] } else { 0.0 };
        }
        sync_threads();
        for i in 0..T {
            sum += a_tile[(ty, i)] * b_tile[(i, tx)];
        }
        sync_threads();
    }
    if row < m && column < n {
        c[row * n + column] = sum;
    }
}

pub fn run(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    let launch = Launch::new((n.div_ceil(16), m.div_ceil(16)), (16, 16));
    with_matrices(a, b, m * n, |a, b, c| product(launch, a, b, c, m, n, k))
}
