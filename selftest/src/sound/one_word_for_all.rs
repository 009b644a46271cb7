//! Every thread reads the same word of global memory, and then of shared memory.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn double(x: Global<f32>, mut factor: Global<f32>, mut y: Global<f32>) {
    let mut copy = shared!([f32; 1]);
    if thread_idx().x == 5 {
        copy[0] = factor[0];
    }
    sync_threads();
    let i = block_idx().x * 64 + thread_idx().x;
    if i < x.len() {
        y[i] = (factor[0] + copy[0]) * x[i];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let n = x.len();
    let mut factor = DeviceBuffer::from_slice(&[1.0])?;
    on_device(x, n, |x, y| double(Launch::new(n.div_ceil(64), 64), x, &mut factor, y))
}
