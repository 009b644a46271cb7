//! One block waits for another on a plain flag.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn sum(x: Global<f32>, mut flag: Global<u32>, mut y: Global<f32>) {
    if block_idx().x == 0 {
        flag[0] = 1;
    } else {
        while flag[0] == 0 {}
        y[0] = (0..x.len()).map(|i| x[i]).sum();
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let mut flag = DeviceBuffer::zeroed(1)?;
    on_device(x, 1, |x, y| sum(Launch::new(2, 1), x, &mut flag, y))
}
