//! A plain `+=` is guarded by a lock.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn sum(x: Global<f32>, mut lock: Global<u32>, mut y: Global<f32>) {
    let first = block_idx().x * 2 + thread_idx().x;
    let part: f32 = (first..x.len()).step_by(2 * grid_dim().x).map(|i| x[i]).sum();
    while lock.atomic_compare_exchange(0, 0, 1) != 0 {}
    thread_fence();
    y[0] += part;
    lock.store_release(0, 0);
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let mut lock = DeviceBuffer::zeroed(1)?;
    on_device(x, 1, |x, y| sum(Launch::new(12, 2), x, &mut lock, y))
}
