//! Each block waits for the flag of the block that started before it, and goes on from its last sum.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn scan(x: Global<f32>, mut flags: Global<usize>, mut y: Global<f32>) {
    let part = flags.atomic_add(0, 1);
    let mut sum = 0.0;
    if part > 0 {
        while flags.load_acquire(part) == 0 {}
        sum = y[part * 16 - 1];
    }
    for i in part * 16..x.len().min(part * 16 + 16) {
        sum += x[i];
        y[i] = sum;
    }
    flags.store_release(part + 1, 1);
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let n = x.len();
    let mut flags = DeviceBuffer::zeroed(n.div_ceil(16) + 1)?;
    on_device(x, n, |x, y| scan(Launch::new(n.div_ceil(16), 1), x, &mut flags, y))
}
