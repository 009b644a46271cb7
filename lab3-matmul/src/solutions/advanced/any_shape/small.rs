//! Small tiles, for products that are small or thin.
//!
//! Every warp of a block works on the whole tile, and takes its own *slabs* of K. No two warps then need
//! the same values, so these go straight from global memory to registers, and the loop has no barrier.
//! They are split into TF32 parts, which need no scales.
//!
//! A sum does not care which of its terms a lane holds, and a column of C may be any column of an
//! instruction. So a lane takes neighbours, in wide loads. With g = lane / 4 and t = lane % 4:
//!
//! | | Rows | Columns |
//! |---|---|---|
//! | Of A's slab | g, g + 8, .. | 4 from 4t on |
//! | Of B's slab | 4 from 4t on | `ACROSS` from `ACROSS`·g on, one for each instruction |
//! | Of the tile | g, g + 8, .. | 2·`ACROSS` from 2·`ACROSS`·t on |

use warplab::prelude::*;

use super::join::plus;
use crate::given::edges::store_inside;
use crate::given::panels::LOW_SCALE;
use crate::given::pieces::{Piece, Pieces};

pub const MOST_WARPS: usize = 8;
/// How much of K a warp takes at a time.
pub const SLAB: usize = 16;

/// The warps for which an SM has registers.
pub const fn resident_warps([rows, columns]: [usize; 2]) -> usize {
    if rows * columns <= 16 * 32 { 16 } else { 8 }
}

/// The high and the low part of `value`, so that it is nearly `high + low / LOW_SCALE`. A tensor core
/// ignores the bits of the low part that a TF32 lacks.
#[device]
fn split(value: f32) -> (f32, f32) {
    // This is `to_tf32` without its test for NaN, which the low part carries anyway.
    let high = f32::from_bits(value.to_bits().wrapping_add(1 << 12) >> 13 << 13);
    (high, (value - high) * LOW_SCALE)
}

/// `N` neighbours from `(top, column)` on, in `ROWS` rows that lie `gap` apart. What is beyond the
/// edges counts as zero. `column` is a multiple of `N`.
#[device]
fn load_rows<const ROWS: usize, const N: usize>(
    matrix: Global<f32, 2>,
    (top, column): (usize, usize),
    gap: usize,
) -> [[f32; N]; ROWS] {
    let [rows, columns] = matrix.shape();
    let mut values = [[0.0; N]; ROWS];
    if columns.is_multiple_of(N) && matrix.is_aligned::<N>() {
        #[unroll]
        for i in 0..ROWS {
            if top + i * gap < rows && column < columns {
                values[i] = matrix.load_wide((top + i * gap, column));
            }
        }
    } else {
        #[unroll]
        for at in 0..ROWS * N {
            let (i, j) = (at / N, at % N);
            if top + i * gap < rows && column + j < columns {
                values[i][j] = matrix[(top + i * gap, column + j)];
            }
        }
    }
    values
}

/// Does this block's piece, whose tile is 8·`DOWN` × 8·`ACROSS`. `sums` holds a tile for each warp.
#[device]
pub fn product<const DOWN: usize, const ACROSS: usize>(
    a: Global<f32>,
    b: Global<f32>,
    c: Global<f32>,
    partials: Global<f32>,
    pieces: Pieces,
    mut sums: Shared<f32>,
) {
    let [m, n, k] = pieces.size;
    let Piece { top, left, start, end } = pieces.piece(block_idx().x);
    let (warp, warps) = (thread_idx().x / WARP_SIZE, block_dim().x / WARP_SIZE);
    let (g, t) = (lane_id() / 4, lane_id() % 4);
    let (a, b) = (a.matrix(m, k), b.matrix(end, n));
    let fetch = |depth: usize| {
        // Beyond the piece's end, nothing is loaded.
        let top = if depth < end { top } else { m };
        (
            load_rows::<DOWN, 4>(a, (top + g, depth + 4 * t), 8),
            load_rows::<4, ACROSS>(b, (depth + 4 * t, left + ACROSS * g), 1),
        )
    };

    // An instruction takes two of a lane's rows, so half of these are never used, and cost nothing.
    let mut large = [[[0.0; 4]; ACROSS]; DOWN];
    let mut small = [[[0.0; 4]; ACROSS]; DOWN];
    let mut depth = start + warp * SLAB;
    let mut next = fetch(depth);
    while depth < end {
        let (from_a, from_b) = next;
        depth += warps * SLAB;
        // These loads travel while the products below are made.
        next = fetch(depth);
        #[unroll]
        for i in 0..DOWN / 2 {
            // The tensor core cuts its sums off, so the large terms stay in it for one slab only.
            let mut partial = [[0.0; 4]; ACROSS];
            #[unroll]
            for at in (0..4).step_by(2) {
                let (upper, lower) = (from_a[2 * i], from_a[2 * i + 1]);
                let (a0, a1) = (split(upper[at]), split(lower[at]));
                let (a2, a3) = (split(upper[at + 1]), split(lower[at + 1]));
                let (high, low) = ([a0.0, a1.0, a2.0, a3.0], [a0.1, a1.1, a2.1, a3.1]);
                #[unroll]
                for j in 0..ACROSS {
                    let (b0, b1) = (split(from_b[at][j]), split(from_b[at + 1][j]));
                    small[i][j] = tensor::mma_tf32(high, [b0.1, b1.1], small[i][j]);
                    partial[j] = tensor::mma_tf32(high, [b0.0, b1.0], partial[j]);
                    small[i][j] = tensor::mma_tf32(low, [b0.0, b1.0], small[i][j]);
                }
            }
            #[unroll]
            for at in 0..4 * ACROSS {
                large[i][at / 4][at % 4] += partial[at / 4][at % 4];
            }
        }
    }

    // A lane's sums make *quads* of four neighbours in C. These are its row and its first column.
    let place = |quad: usize| (quad / (ACROSS / 2), quad % (ACROSS / 2) * 4);
    let quads = DOWN * ACROSS / 2;
    let slot = |warp: usize, quad: usize| 4 * ((warp * quads + quad) * WARP_SIZE + lane_id());
    #[unroll]
    for quad in 0..DOWN * ACROSS / 2 {
        let (row, first) = place(quad);
        let sum = |column: usize| {
            let (i, j, at) = (row / 2, column % ACROSS, row % 2 * 2 + column / ACROSS);
            large[i][j][at] + small[i][j][at] / LOW_SCALE
        };
        sums.store4(slot(warp, quad), [sum(first), sum(first + 1), sum(first + 2), sum(first + 3)]);
    }
    // Nobody may add up the warps' sums before all have stored theirs.
    sync_threads();

    let (target, top, left) = pieces.target(block_idx().x, c, partials);
    let mut quad = warp;
    while quad < quads {
        let mut total = [0.0; 4];
        #[unroll]
        for other in 0..MOST_WARPS {
            if other < warps {
                total = plus(total, sums.load4(slot(other, quad)));
            }
        }
        let (row, first) = place(quad);
        store_inside(target, top + 8 * row + g, left + 2 * ACROSS * t + first, total);
        quad += warps;
    }
}
