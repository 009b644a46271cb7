//! The two halves of a block wait at different barriers.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn reverse(x: Global<f32>, mut y: Global<f32>) {
    let mut slots = shared!([f32; 64]);
    let t = thread_idx().x;
    if t < 32 {
        slots[t + 32] = x[31 - t];
        sync_threads();
    } else {
        slots[t - 32] = x[95 - t];
        sync_threads();
    }
    y[t] = slots[t];
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    on_device(x, 64, |x, y| reverse(Launch::new(1, 64), x, y))
}
