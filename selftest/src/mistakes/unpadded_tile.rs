//! A tile of 32×32 is walked down its columns.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn double(x: Global<f32>, mut y: Global<f32>) {
    let mut tile = shared!([[f32; 32]; 32]);
    let (tx, ty) = (thread_idx().x, thread_idx().y);
    tile[(tx, ty)] = x[ty * 32 + tx];
    y[ty * 32 + tx] = 2.0 * tile[(tx, ty)];
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    on_device(x, 1024, |x, y| double(Launch::new(1, (32, 32)), x, y))
}
