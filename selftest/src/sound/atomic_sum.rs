//! All threads add to one element atomically: first in shared memory, then in global.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn sum(x: Global<f32>, mut y: Global<f32>) {
    let mut total = shared!([f32; 1]);
    let t = thread_idx().x;
    if t == 0 {
        total[0] = 0.0;
    }
    sync_threads();
    for i in (block_idx().x * 64 + t..x.len()).step_by(grid_dim().x * 64) {
        total.atomic_add(0, x[i]);
    }
    sync_threads();
    if t == 0 {
        y.atomic_add(0, total[0]);
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    on_device(x, 1, |x, y| sum(Launch::new(12, 64), x, y))
}
