//! c = a + b, with one thread for each element.

use warplab::prelude::*;

const BLOCK: usize = 256;

#[kernel]
fn add_elements(a: Global<f32>, b: Global<f32>, mut c: Global<f32>) {
    // Your task: let this thread compute one element of `c`.
    todo!("write the kernel");
}

/// `a` and `b` have the same length.
pub fn add(a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    if a.is_empty() {
        return Ok(Vec::new());
    }
    let a = DeviceBuffer::from_slice(a)?;
    let b = DeviceBuffer::from_slice(b)?;
    let mut c = DeviceBuffer::zeroed(a.len())?;

    // Your task: launch `add_elements` with enough blocks of `BLOCK` threads to cover `c`.
    todo!("launch the kernel");

    Ok(c.as_host_vec()?)
}
