//! c = a + b, with one thread for each element.

use warplab::prelude::*;

const BLOCK: usize = 256;

#[kernel]
fn add_elements(a: Global<f32>, b: Global<f32>, mut c: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < c.len() {
        c[i] = a[i] + b[i];
    }
}

/// `a` and `b` have the same length.
pub fn add(a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    if a.is_empty() {
        return Ok(Vec::new());
    }
    let a = DeviceBuffer::from_slice(a)?;
    let b = DeviceBuffer::from_slice(b)?;
    let mut c = DeviceBuffer::zeroed(a.len())?;

    add_elements(Launch::new(c.len().div_ceil(BLOCK), BLOCK), &a, &b, &mut c)?;
    Ok(c.as_host_vec()?)
}
