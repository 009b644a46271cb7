//! One pass of the FFT: the transforms of all lines along an array's slowest axis.
//!
//! A block keeps a few neighbouring lines in shared memory, as the columns of a tile. It starts from
//! transforms of 8 values, and each later stage joins up to 8 transforms into a longer one, in place.
//! The block then writes each line in one piece, so the slowest axis becomes the fastest.

use warplab::prelude::*;

use super::butterfly::{butterfly, scaled};
use crate::given::problem::times;

pub const MAX_THREADS: usize = 384;

/// The shape of a pass.
#[device]
#[derive(Clone, Copy)]
pub struct Pass {
    /// The length of a transform: a power of two from 8 on, or three times that.
    pub len: u32,
    /// The values of a line in the input. The rest are 0.
    pub inputs: u32,
    /// The frequency of a line's first output. The frequencies wrap round.
    pub first: u32,
    /// The number of lines.
    pub lines: usize,
}

/// The `f32`s in a row of the tile. With an odd number of values, a column has no bank conflicts.
#[device]
pub fn pitch(columns: usize) -> usize {
    2 * (columns | 1)
}

/// A thread's x is its column. `roots` holds e^{2πi·j/len}, and `factors` one for each output of a line.
#[kernel(max_threads = MAX_THREADS, min_blocks = 3, instances(<true>, <false>))]
pub fn transform_lines<const TO_PLANES: bool>(
    input: Global<f32>,
    roots: Global<f32>,
    factors: Global<f32>,
    pass: Pass,
    mut output: Global<f32>,
) {
    let tile = dynamic_shared!(f32);
    let (columns, first_line) = (block_dim().x, block_idx().x * block_dim().x);
    let column = tile.slice(2 * thread_idx().x..);
    start(input, (first_line + thread_idx().x).min(pass.lines - 1), pass, column);

    let mut done = 8;
    loop {
        // A stage reads rows that other threads wrote in the one before, and so does the output.
        sync_threads();
        done *= match pass.len >> u32::trailing_zeros(done) {
            _ if done == pass.len => break,
            3 => join::<3>(column, roots, pass.len, done),
            2 | 6 => join::<2>(column, roots, pass.len, done),
            4 | 12 => join::<4>(column, roots, pass.len, done),
            _ => join::<8>(column, roots, pass.len, done),
        };
    }

    // Now neighbouring threads take neighbouring outputs of a line.
    let (t, helpers) = ((thread_idx().y * columns + thread_idx().x) as u32, block_dim().y as u32);
    let (own_column, mut kept) = ((t / helpers) as usize, t % helpers);
    let line_start = (first_line + own_column) * factors.len();
    while first_line + own_column < pass.lines && kept < factors.len() as u32 {
        let unwrapped = pass.first + kept;
        let row = if unwrapped < pass.len { unwrapped } else { unwrapped - pass.len };
        let value = tile.load_wide(row as usize * pitch(columns) + 2 * own_column);
        let (value, index) = (scaled(value, factors[kept as usize]), line_start + kept as usize);
        if TO_PLANES {
            output[index] = value[0];
            output[pass.lines * factors.len() + index] = value[1];
        } else {
            output.store_wide(2 * index, value);
        }
        kept += helpers;
    }
}

/// Fills a column with the transforms of a line's values j, j + len/8, j + 2·len/8 and so on, for each j.
/// Those that [`join`] will join lie side by side: that takes j's digits in reverse.
#[device]
fn start(input: Global<f32>, line: usize, pass: Pass, mut column: Shared<f32>) {
    let eighth = pass.len / 8;
    let bits = eighth.trailing_zeros();
    let mut j = thread_idx().y as u32;
    while j < eighth {
        let mut values = [[0.0; 2]; 8];
        #[unroll]
        for q in 0..8 {
            let along = j + q as u32 * eighth;
            if along < pass.inputs {
                values[q] = input.load_wide(2 * (along as usize * pass.lines + line));
            }
        }
        let values = butterfly::<8>(values);
        let (third, rest) = if eighth >> bits == 3 { (j % 3, j / 3) } else { (0, j) };
        let top = 8 * (third << bits | reversed(rest, bits)) as usize;
        #[unroll]
        for p in 0..8 {
            column.store_wide((top + p) * pitch(block_dim().x), values[p]);
        }
        j += block_dim().y as u32;
    }
}

/// Joins each `R` neighbouring transforms of length `done` into one, and returns `R`.
#[device]
fn join<const R: usize>(mut column: Shared<f32>, roots: Global<f32>, len: u32, done: u32) -> u32 {
    let (radix, pitch) = (R as u32, pitch(block_dim().x));
    let root_step = (len / radix) >> done.trailing_zeros();
    let mut j = thread_idx().y as u32;
    while j < len / radix {
        let frequency = j & (done - 1);
        let top = (j - frequency) * radix + frequency;
        let mut values = [[0.0; 2]; 8];
        #[unroll]
        for q in 0..R {
            let slot = if R == 3 { q as u32 } else { reversed(q as u32, radix.ilog2()) };
            values[q] = column.load_wide((top + slot * done) as usize * pitch);
            if q > 0 {
                let root = roots.load_wide(2 * (q as u32 * frequency * root_step) as usize);
                values[q] = times(values[q], root);
            }
        }
        let values = butterfly::<R>(values);
        #[unroll]
        for p in 0..R {
            column.store_wide((top + p as u32 * done) as usize * pitch, values[p]);
        }
        j += block_dim().y as u32;
    }
    radix
}

/// The lowest `bits` bits of `value`, backwards.
#[device]
fn reversed(value: u32, bits: u32) -> u32 {
    value.reverse_bits() >> 1 >> (31 - bits)
}
