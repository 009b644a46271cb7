//! Rows of any length are read four values at a time.

use warplab::prelude::*;

use crate::matrices::with_matrices;

#[kernel]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    let row = block_idx().y * 16 + thread_idx().y;
    let column = block_idx().x * 16 + thread_idx().x;
    if row < m && column < n {
        let mut sum = 0.0;
        for i in 0..k {
            let four = i / 4 * 4;
            let value = if four + 4 <= k { a.load4(row * k + four)[i % 4] } else { a[row * k + i] };
            sum += value * b[i * n + column];
        }
        c[row * n + column] = sum;
    }
}

pub fn run(a: &[f32], b: &[f32], m: usize, n: usize, k: usize) -> Result<Vec<f32>> {
    let launch = Launch::new((n.div_ceil(16), m.div_ceil(16)), (16, 16));
    with_matrices(a, b, m * n, |a, b, c| product(launch, a, b, c, m, n, k))
}
