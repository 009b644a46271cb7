//! Adds up the parts of the split tiles. Their order is fixed, so every run gives the same bits, which
//! atomic additions would not.

use warplab::prelude::*;

use crate::given::edges::store_inside;
use crate::given::pieces::{Pieces, divide};

pub const THREADS: usize = 256;
/// The loads that a thread has under way at once.
const BATCH: usize = 4;
/// With more rows, a row of a block would read less than a cache line of each part.
const MOST_ROWS: usize = 32;

/// Each column of a block takes four neighbours of a tile, and its rows share the parts. One thread
/// alone would wait for a hundred loads in turn, if a single tile is split over the whole card.
pub fn launch(pieces: Pieces) -> Launch<'static> {
    let rows = pieces.parts.div_ceil(BATCH).next_power_of_two().min(MOST_ROWS);
    let quads = pieces.partials_len() / pieces.parts / 4;
    Launch::new(quads.div_ceil(THREADS / rows), (THREADS / rows, rows))
}

/// `sums` has four values for each thread.
#[device]
pub fn add_up(partials: Global<f32>, c: Global<f32>, pieces: Pieces, mut sums: Shared<f32>) {
    let Pieces { size: [m, n, _], tile: [rows, columns], whole, split, parts, .. } = pieces;
    let partials = partials.matrix(parts, split * rows * columns);
    let (Dim3 { x, y, .. }, block) = (thread_idx(), block_dim());
    let at = 4 * (block_idx().x * block.x + x);
    let is_inside = at < split * rows * columns;

    let (mut total, mut first) = ([0.0; 4], y * BATCH);
    while is_inside && first < parts {
        let mut values = [[0.0; 4]; BATCH];
        #[unroll]
        for i in 0..BATCH {
            if first + i < parts {
                values[i] = partials.load4((first + i, at));
            }
        }
        total = plus(total, plus(plus(values[0], values[1]), plus(values[2], values[3])));
        first += block.y * BATCH;
    }
    sums.store4(4 * (y * block.x + x), total);
    // The first row may not add up the others' sums before they are stored.
    sync_threads();

    if is_inside && y == 0 {
        for other in 1..block.y {
            total = plus(total, sums.load4(4 * (other * block.x + x)));
        }
        let (row, column) = divide(at, columns);
        let (tile, row) = divide(row, rows);
        let (top, left) = pieces.corner(whole + tile);
        store_inside(c.matrix(m, n), top + row, left + column, total);
    }
}

#[device]
pub fn plus(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]
}
