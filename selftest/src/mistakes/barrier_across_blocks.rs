//! A block's barrier is expected to hold up the other blocks.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn reverse(x: Global<f32>, mut copy: Global<f32>, mut y: Global<f32>) {
    let i = block_idx().x * 64 + thread_idx().x;
    if i < x.len() {
        copy[i] = x[i];
    }
    sync_threads();
    if i < x.len() {
        y[i] = copy[x.len() - 1 - i];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let n = x.len();
    let mut copy = DeviceBuffer::zeroed(n)?;
    on_device(x, n, |x, y| reverse(Launch::new(n.div_ceil(64), 64), x, &mut copy, y))
}
