//! Fills an array with 0, 1, 2, …: each thread writes its own place in the grid.

use warplab::prelude::*;

const BLOCK: usize = 256;

#[kernel]
fn write_index(mut indices: Global<usize>) {
    // Your task: work out this thread's index in the whole grid, and store it in the element of
    // `indices` with that index. The grid may have more threads than `indices.len()`.
    todo!("write the kernel");
}

/// The numbers from 0 to `len - 1`.
pub fn indices(len: usize) -> Result<Vec<usize>> {
    // A grid of no blocks is an error.
    if len == 0 {
        return Ok(Vec::new());
    }
    let mut indices = DeviceBuffer::zeroed(len)?;
    write_index(Launch::new(len.div_ceil(BLOCK), BLOCK), &mut indices)?;
    // The copy waits for the kernel.
    Ok(indices.as_host_vec()?)
}
