//! Multiplies two matrices element by element, on a grid of two dimensions.

use warplab::prelude::*;

/// One warp wide, so that a warp's elements lie side by side.
const BLOCK_WIDTH: usize = 32;
const BLOCK_HEIGHT: usize = 8;

#[kernel]
fn multiply_elements(
    a: Global<f32>,
    b: Global<f32>,
    mut c: Global<f32>,
    rows: usize,
    columns: usize,
) {
    let column = block_idx().x * block_dim().x + thread_idx().x;
    let row = block_idx().y * block_dim().y + thread_idx().y;
    // One test of `i` would not do: a column past the end is an element of the next row.
    if row < rows && column < columns {
        let i = row * columns + column;
        c[i] = a[i] * b[i];
    }
}

/// Both matrices are `rows`×`columns` and row-major. Either size may be 0.
pub fn multiply(a: &[f32], b: &[f32], rows: usize, columns: usize) -> Result<Vec<f32>> {
    if rows == 0 || columns == 0 {
        return Ok(Vec::new());
    }
    let a = DeviceBuffer::from_slice(a)?;
    let b = DeviceBuffer::from_slice(b)?;
    let mut c = DeviceBuffer::zeroed(rows * columns)?;

    let grid = (columns.div_ceil(BLOCK_WIDTH), rows.div_ceil(BLOCK_HEIGHT));
    let launch = Launch::new(grid, (BLOCK_WIDTH, BLOCK_HEIGHT));
    multiply_elements(launch, &a, &b, &mut c, rows, columns)?;
    Ok(c.as_host_vec()?)
}
