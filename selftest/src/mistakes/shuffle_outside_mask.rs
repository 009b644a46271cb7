//! A shuffle reads from lanes that its mask leaves out.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn sum(x: Global<f32>, mut y: Global<f32>) {
    let t = thread_idx().x;
    let mask = warp::ballot(FULL_MASK, t < x.len());
    if t < x.len() {
        let mut total = x[t];
        for delta in [16, 8, 4, 2, 1] {
            total += warp::shuffle_down(mask, total, delta);
        }
        if t == 0 {
            y[0] = total;
        }
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    on_device(x, 1, |x, y| sum(Launch::new(1, 32), x, y))
}
