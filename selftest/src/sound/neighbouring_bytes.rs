//! Four threads write the four bytes of one word.

use warplab::prelude::*;

use crate::vectors::on_device;

#[kernel]
fn double(x: Global<f32>, mut y: Global<f32>) {
    let byte = block_idx().x * 64 + thread_idx().x;
    let mut bytes = y.cast::<u8>();
    if byte < bytes.len() {
        bytes[byte] = (2.0 * x[byte / 4]).to_le_bytes()[byte % 4];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let n = x.len();
    on_device(x, n, |x, y| double(Launch::new(n.div_ceil(16), 64), x, y))
}
