//! Multiplies two matrices element by element, on a grid of two dimensions.

use warplab::prelude::*;

#[kernel]
fn multiply_elements(
    a: Global<f32>,
    b: Global<f32>,
    mut c: Global<f32>,
    rows: usize,
    columns: usize,
) {
    // Your task: find this thread's row and column, and compute that element of `c`.
    todo!("write the kernel");
}

/// Both matrices are `rows`×`columns` and row-major. Either size may be 0.
pub fn multiply(a: &[f32], b: &[f32], rows: usize, columns: usize) -> Result<Vec<f32>> {
    // Your task: choose a block of two dimensions, and a grid of them that covers the matrix.
    todo!("write the host code")
}
