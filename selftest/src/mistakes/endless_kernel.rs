//! A loop's counter never changes.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn sum(x: Global<f32>, mut y: Global<f32>) {
    let mut sums = shared!([f32; 64]);
    let t = thread_idx().x;
    sums[t] = if t < x.len() { x[t] } else { 0.0 };
    let half = x.len();
    #[expect(clippy::while_immutable_condition, reason = "that is the mistake")]
    while half > 0 {
        sync_threads();
    }
    if t == 0 {
        y[0] = sums[0];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    on_device(x, 1, |x, y| sum(Launch::new(1, 64), x, y))
}
