//! Accesses that may hang over the edge of a matrix.

use warplab::prelude::*;

/// The element at `(row, column)`, or zero beyond the edges.
#[device]
pub fn load_or_zero(matrix: Global<f32, 2>, row: usize, column: usize) -> f32 {
    let [rows, columns] = matrix.shape();
    if row < rows && column < columns { matrix[(row, column)] } else { 0.0 }
}

/// Stores as many of `N` neighbours as fall inside `matrix`: in one access, if its rows are aligned
/// for that. `column` is a multiple of `N`.
#[device]
pub fn store_inside<const N: usize>(
    mut matrix: Global<f32, 2>,
    row: usize,
    column: usize,
    values: [f32; N],
) {
    let [rows, columns] = matrix.shape();
    if columns.is_multiple_of(N) && matrix.is_aligned::<N>() {
        if row < rows && column < columns {
            matrix.store_wide((row, column), values);
        }
    } else {
        #[unroll]
        for i in 0..N {
            if row < rows && column + i < columns {
                matrix[(row, column + i)] = values[i];
            }
        }
    }
}
