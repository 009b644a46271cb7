//! A grid with 65,536 blocks along y.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn double(x: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < x.len() {
        y[i] = 2.0 * x[i];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let n = x.len();
    on_device(x, n, |x, y| double(Launch::new((1, 65_536), 64), x, y))
}
