//! Every block writes its total over element 0 of the input.

use warplab::prelude::*;

#[kernel]
fn sum(mut x: Global<f32>) {
    let mut sums = shared!([f32; 64]);
    let t = thread_idx().x;
    let i = block_idx().x * 64 + t;
    sums[t] = if i < x.len() { x[i] } else { 0.0 };
    for half in [32, 16, 8, 4, 2, 1] {
        sync_threads();
        if t < half {
            sums[t] += sums[t + half];
        }
    }
    if t == 0 {
        x[0] = sums[0];
    }
}

pub fn run(x: &[f32]) -> Result<Vec<f32>> {
    let mut x = DeviceBuffer::from_slice(x)?;
    sum(Launch::new(x.len().div_ceil(64), 64), &mut x)?;
    Ok(x.index(..1).as_host_vec()?)
}
