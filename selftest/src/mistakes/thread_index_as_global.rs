//! The thread's index in its block is used as its index in the input.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn sum(x: Global<f32>, mut y: Global<f32>) {
    let i = thread_idx().x;
    if i < x.len() {
        y.atomic_add(0, x[i]);
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let n = x.len();
    on_device(x, 1, |x, y| sum(Launch::new(n.div_ceil(64), 64), x, y))
}
