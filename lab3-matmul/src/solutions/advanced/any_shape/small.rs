//! Small tiles, for products that are small or thin.
//!
//! Every warp of a block works on the whole tile, and takes its own slabs of K. No two warps then need
//! the same values, so these go straight from global memory to registers, and the loop has no barrier.

use warplab::prelude::*;

use super::join::plus;
use super::slabs::{SLAB, WarpSums};
use crate::given::edges::store_inside;
use crate::given::pieces::{Piece, Pieces};

pub const MOST_WARPS: usize = 8;

/// The warps for which an SM has registers.
pub const fn resident_warps([rows, columns]: [usize; 2]) -> usize {
    if rows * columns <= 16 * 32 { 16 } else { 8 }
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

    let mut own = WarpSums::<DOWN, ACROSS>::zero();
    let mut depth = start + warp * SLAB;
    let mut next = fetch(depth);
    while depth < end {
        let (from_a, from_b) = next;
        depth += warps * SLAB;
        // These loads travel while the products below are made.
        next = fetch(depth);
        own.add(from_a, from_b);
    }

    let quads = DOWN * ACROSS / 2;
    let slot = |warp: usize, quad: usize| 4 * ((warp * quads + quad) * WARP_SIZE + lane_id());
    #[unroll]
    for quad in 0..DOWN * ACROSS / 2 {
        sums.store4(slot(warp, quad), own.quad(quad));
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
        let (row, column) = WarpSums::<DOWN, ACROSS>::place(quad);
        store_inside(target, top + row, left + column, total);
        quad += warps;
    }
}
