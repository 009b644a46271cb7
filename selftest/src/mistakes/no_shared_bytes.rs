//! The launch does not say how much shared memory a block gets.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn sum(x: Global<f32>, mut y: Global<f32>) {
    let mut sums = dynamic_shared!(f32);
    let t = thread_idx().x;
    sums[t] = if t < x.len() { x[t] } else { 0.0 };
    for half in [32, 16, 8, 4, 2, 1] {
        sync_threads();
        if t < half {
            sums[t] += sums[t + half];
        }
    }
    if t == 0 {
        y[0] = sums[0];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    on_device(x, 1, |x, y| sum(Launch::new(1, 64), x, y))
}
