//! A thread's sums in a large tile, and the factors that their lines put on them.
//!
//! The factors lie in shared memory, with those of row `i` of A and column `i` of B side by side.

use warplab::prelude::*;

use crate::given::edges::store_inside;
use crate::given::panels::LOW_SCALE;

/// As a `warpgroup::Accumulator` has them.
pub type Sums = [[f32; 4]; 16];

/// The first of this thread's two rows, which lie 8 apart, and of its two lines of B in each 8.
#[device]
fn own_lines() -> (usize, usize) {
    (thread_idx().x / WARP_SIZE * 16 + lane_id() / 4, lane_id() % 4 * 2)
}

/// The large and the small sums together.
#[device]
pub fn joined(mut large: Sums, small: Sums) -> Sums {
    #[unroll]
    for at in 0..64 {
        large[at / 4][at % 4] += small[at / 4][at % 4] / LOW_SCALE;
    }
    large
}

/// Each sum, times the factor of its row and that of its column.
#[device]
pub fn scaled(mut sums: Sums, factors: Shared<f32>) -> Sums {
    let (row, column) = own_lines();
    let down = [factors[2 * row], factors[2 * (row + 8)]];
    let own = factors.slice(2 * column..);
    #[unroll]
    for j in 0..16 {
        let [_, first, _, second] = own.load4(2 * 8 * j);
        #[unroll]
        for at in 0..4 {
            sums[j][at] *= down[at / 2] * if at % 2 == 0 { first } else { second };
        }
    }
    sums
}

/// Stores the sums in the tile of `target` that starts at `(top, left)`.
#[device]
pub fn store((mut target, top, left): (Global<f32, 2>, usize, usize), sums: Sums) {
    let ((row, column), [rows, columns]) = (own_lines(), target.shape());
    let (top, left) = (top + row, left + 2 * column);
    // `staging::own_values` has ordered the columns so that these are four neighbours.
    let quad = |i: usize| {
        let (j, at) = (i / 2 * 2, i % 2 * 2);
        let values = [sums[j][at], sums[j][at + 1], sums[j + 1][at], sums[j + 1][at + 1]];
        (top + i % 2 * 8, left + 8 * j, values)
    };
    // Most threads need no guards, and those would cost more than the stores.
    if top + 8 < rows && left + 112 < columns && columns % 4 == 0 && target.is_aligned::<4>() {
        #[unroll]
        for i in 0..16 {
            let (row, column, values) = quad(i);
            target.store4((row, column), values);
        }
    } else {
        #[unroll]
        for i in 0..16 {
            let (row, column, values) = quad(i);
            store_inside(target, row, column, values);
        }
    }
}
