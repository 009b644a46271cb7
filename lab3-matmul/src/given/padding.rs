//! A pre-pass: a copy of a matrix, transposed or not, that is filled up to whole tiles.

use common::matmul::Scratch;
use warplab::prelude::*;

use super::edges::load_or_zero;

/// The side of the square that one block copies.
const SIDE: usize = 64;
const THREADS: usize = 256;
/// The rows of the square that the block covers at once.
const SWEEP: usize = THREADS / SIDE;

/// Fills `to` with `from` or its transpose, and with zeros beyond that.
#[kernel(instances(<true>, <false>))]
fn copy<const TRANSPOSES: bool>(
    from: Global<f32>,
    from_shape: [usize; 2],
    mut to: Global<f32>,
    to_shape: [usize; 2],
) {
    // The spare column puts a column's elements on different banks.
    let mut square = shared!([[f32; SIDE + 1]; SIDE]);
    let [rows, columns] = to_shape;
    let (from, mut to) = (from.matrix(from_shape[0], from_shape[1]), to.matrix(rows, columns));
    let across = columns.div_ceil(SIDE);
    let (top, left) = (block_idx().x / across * SIDE, block_idx().x % across * SIDE);
    let (y, x) = (thread_idx().x / SIDE, thread_idx().x % SIDE);

    let (from_top, from_left) = if TRANSPOSES { (left, top) } else { (top, left) };
    let mut values = [0.0; SIDE / SWEEP];
    #[unroll]
    for i in 0..SIDE / SWEEP {
        values[i] = load_or_zero(from, from_top + i * SWEEP + y, from_left + x);
    }
    if TRANSPOSES {
        #[unroll]
        for i in 0..SIDE / SWEEP {
            square[(i * SWEEP + y, x)] = values[i];
        }
        // Nobody may read a column before the owners of all its rows have filled them.
        sync_threads();
        #[unroll]
        for i in 0..SIDE / SWEEP {
            values[i] = square[(x, i * SWEEP + y)];
        }
    }
    #[unroll]
    for i in 0..SIDE / SWEEP {
        if top + i * SWEEP + y < rows && left + x < columns {
            to[(top + i * SWEEP + y, left + x)] = values[i];
        }
    }
}

/// `matrix` or its transpose, filled up with zeros to the shape `padded`.
pub fn padded<const TRANSPOSES: bool>(
    matrix: &DeviceSlice<f32>,
    shape: [usize; 2],
    padded: [usize; 2],
    scratch: &Scratch,
) -> Result<DeviceSlice<f32>> {
    if !TRANSPOSES && shape == padded {
        return Ok(*matrix);
    }
    let mut to = scratch.take(padded[0] * padded[1])?;
    let launch = Launch::new(padded[0].div_ceil(SIDE) * padded[1].div_ceil(SIDE), THREADS);
    copy::<TRANSPOSES>(launch, matrix, shape, &mut to, padded)?;
    Ok(to)
}
