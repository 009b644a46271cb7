//! Neighbouring threads take different rows.

use warplab::prelude::*;

use crate::matrices::with_matrices;

#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    let row = block_idx().x * 32 + thread_idx().x;
    let column = block_idx().y * 8 + thread_idx().y;
    if row < m && column < n {
        let mut sum = 0.0;
        for i in 0..k {
            sum += a[row * k + i] * b[i * n + column];
        }
        c[row * n + column] = sum;
    }
}

pub fn run(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    let launch = Launch::new((m.div_ceil(32), n.div_ceil(8)), (32, 8));
    with_matrices(a, b, m * n, |a, b, c| product(launch, a, b, c, m, n, k))
}
