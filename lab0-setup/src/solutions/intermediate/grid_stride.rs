//! c = a + b, on a grid that is sized for the device and not for the data.

use warplab::prelude::*;

const BLOCK: usize = 256;
const BLOCKS_PER_SM: usize = 4;

#[kernel]
fn add_strided(a: Global<f32>, b: Global<f32>, mut c: Global<f32>) {
    let first = block_idx().x * block_dim().x + thread_idx().x;
    let stride = grid_dim().x * block_dim().x;
    // The grid moves along as a whole, so neighbouring threads stay on neighbouring elements.
    for i in (first..c.len()).step_by(stride) {
        c[i] = a[i] + b[i];
    }
}

/// `a` and `b` have the same length, which may be 0.
pub fn add(a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    if a.is_empty() {
        return Ok(Vec::new());
    }
    let a = DeviceBuffer::from_slice(a)?;
    let b = DeviceBuffer::from_slice(b)?;
    let mut c = DeviceBuffer::zeroed(a.len())?;
    add_strided(Launch::new(BLOCKS_PER_SM * sm_count()?, BLOCK), &a, &b, &mut c)?;
    Ok(c.as_host_vec()?)
}
