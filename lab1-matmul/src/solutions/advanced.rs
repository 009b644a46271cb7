//! C = α·op(A)·op(B) + β·C, with coalesced loads in every transposition.
//!
//! A warp covers two rows and 16 columns of C. So it loads only two elements of A at a time, however A
//! is stored, but 16 of B, which are neighbours only if B is not transposed. A transposed B is therefore
//! copied first. That copy is uncoalesced too, but it reads B once, where the product reads it M times.

use common::matmul::gemm::Problem;
use warplab::prelude::*;

/// The side of a block, in threads.
const BLOCK: usize = 16;

/// How far the index moves for one step down a column of a matrix, and for one step along a row.
#[device]
#[derive(Clone, Copy)]
struct Strides {
    down: usize,
    across: usize,
}

/// One thread for each element of a matrix. A grid's y ends at 65,535, so blocks are numbered along x.
fn covering(rows: usize, columns: usize) -> Launch<'static> {
    Launch::new(rows.div_ceil(BLOCK) * columns.div_ceil(BLOCK), (BLOCK, BLOCK))
}

/// This thread's row and column in such a launch. Neighbouring lanes get neighbouring columns.
#[device]
fn position(columns: usize) -> (usize, usize) {
    let blocks_across = columns.div_ceil(BLOCK);
    let row = block_idx().x / blocks_across * BLOCK + thread_idx().y;
    let column = block_idx().x % blocks_across * BLOCK + thread_idx().x;
    (row, column)
}

/// Fills the `rows`×`columns` matrix `to` with the transpose of `from`.
#[kernel]
fn transpose(from: Global<f32>, mut to: Global<f32>, rows: usize, columns: usize) {
    let (row, column) = position(columns);
    if row < rows && column < columns {
        to[row * columns + column] = from[column * rows + row];
    }
}

/// Each thread computes one element of C. A may have either layout, but B must be `k`×`n`.
#[kernel]
fn scaled_product(
    alpha: f32,
    a: Global<f32>,
    a_strides: Strides,
    b: Global<f32>,
    beta: f32,
    mut c: Global<f32>,
    m: usize,
    n: usize,
    k: usize,
) {
    let (row, column) = position(n);
    if row < m && column < n {
        let mut sum = 0.0;
        for i in 0..k {
            sum += a[row * a_strides.down + i * a_strides.across] * b[i * n + column];
        }
        // Multiplying by 0 would not clear a NaN in C.
        let kept = if beta == 0.0 { 0.0 } else { beta * c[row * n + column] };
        c[row * n + column] = alpha * sum + kept;
    }
}

/// All three matrices are row-major and on the device, and any of the sizes may be 0.
///
/// A is stored as `m`×`k`, or as `k`×`m` if it is transposed. B is stored as `k`×`n`, or as `n`×`k`.
/// C is `m`×`n`. If `beta` is 0, C holds rubbish and must not be read.
pub fn gemm(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    problem: Problem,
) -> Result<()> {
    let Problem { m, n, k, alpha, beta, a_is_transposed, b_is_transposed } = problem;
    // A grid cannot be empty.
    if m == 0 || n == 0 {
        return Ok(());
    }
    let a_strides = if a_is_transposed {
        Strides { down: 1, across: m }
    } else {
        Strides { down: k, across: 1 }
    };
    if !b_is_transposed || k == 0 {
        return scaled_product(covering(m, n), alpha, a, a_strides, b, beta, c, m, n, k);
    }

    let mut op_b = DeviceBuffer::zeroed(k * n)?;
    transpose(covering(k, n), b, &mut op_b, k, n)?;
    scaled_product(covering(m, n), alpha, a, a_strides, &op_b, beta, c, m, n, k)?;
    // Launches only queue work, and `op_b` is freed on return.
    synchronize()
}
