//! C = A·B in plain `f32`, with warp tiles, wide loads and a pipeline of asynchronous copies.
//!
//! A block owns 128×128 of C, a warp 32×128 of that, and a thread 8×16, as squares of 4×4. A warp's
//! lanes stand 4×8, with their squares side by side.

use common::matmul::Scratch;
use warplab::prelude::*;

use crate::given::edges::store_inside;
use crate::given::order::tile_of_block;
use crate::given::padding::padded;

/// The oldest GPU that can run this file.
pub const ARCH: &str = "sm_80";

/// A thread's squares.
const DOWN: usize = 2;
const ACROSS: usize = 4;
/// A block's warps stand one below another.
const WARPS: usize = 4;
const THREADS: usize = WARPS * WARP_SIZE;
/// How far a thread's squares lie apart: past those of the whole warp.
const ROW_GAP: usize = 16;
const COLUMN_GAP: usize = 32;
/// A block's part of C.
const ROWS: usize = WARPS * DOWN * ROW_GAP;
const COLUMNS: usize = ACROSS * COLUMN_GAP;
/// How much of K a stage holds.
const DEPTH: usize = 16;
const STAGES: usize = 3;

/// Starts this thread's share of the copies of a tile `WIDTH` wide, whose corner is `(top, left)`.
#[device]
fn fetch_tile<const WIDTH: usize>(
    mut tiles: Shared<f32, 3>,
    stage: usize,
    matrix: Global<f32, 2>,
    (top, left): (usize, usize),
) {
    let (row, column) = (4 * thread_idx().x / WIDTH, 4 * thread_idx().x % WIDTH);
    #[unroll]
    for down in (0..DEPTH).step_by(4 * THREADS / WIDTH) {
        pipeline::copy4(
            &mut tiles,
            (stage, row + down, column),
            matrix,
            (top + row + down, left + column),
        );
    }
}

/// A and B both have K as their rows, in whole tiles: A is transposed.
#[kernel(arch = "sm_80", max_threads = THREADS, min_blocks = 2)]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, steps: usize) {
    let a_tiles = shared!([[[f32; ROWS]; DEPTH]; STAGES]);
    let b_tiles = shared!([[[f32; COLUMNS]; DEPTH]; STAGES]);
    let (down, across) = (m.div_ceil(ROWS), n.div_ceil(COLUMNS));
    let (a, b) = (a.matrix(steps * DEPTH, down * ROWS), b.matrix(steps * DEPTH, across * COLUMNS));
    let (tile_row, tile_column) = tile_of_block(down, across);
    let (top, left) = (tile_row * ROWS, tile_column * COLUMNS);

    // A 16-byte load takes half the wavefronts if lanes read the same in twos. So lanes 0 and 1
    // share their columns, and lanes 0 and 2 their rows.
    let (warp, lane) = (thread_idx().x / WARP_SIZE, thread_idx().x % WARP_SIZE);
    let row = warp * DOWN * ROW_GAP + (lane / 16 * 2 + lane % 2) * 4;
    let column = lane / 2 % 8 * 4;

    let fetch = |step: usize, stage: usize| {
        if step < steps {
            fetch_tile::<ROWS>(a_tiles, stage, a, (step * DEPTH, top));
            fetch_tile::<COLUMNS>(b_tiles, stage, b, (step * DEPTH, left));
        }
        // An empty group keeps the count that `wait` goes by.
        pipeline::commit();
    };
    let factors = |stage: usize, depth: usize| {
        let (mut from_a, mut from_b) = ([[0.0; 4]; DOWN], [[0.0; 4]; ACROSS]);
        #[unroll]
        for i in 0..DOWN {
            from_a[i] = a_tiles.load4((stage, depth, row + i * ROW_GAP));
        }
        #[unroll]
        for j in 0..ACROSS {
            from_b[j] = b_tiles.load4((stage, depth, column + j * COLUMN_GAP));
        }
        (from_a, from_b)
    };

    #[unroll]
    for step in 0..STAGES - 1 {
        fetch(step, step);
    }
    pipeline::wait::<{ STAGES - 2 }>();
    // Nobody may read the first stage before all threads' copies are in.
    sync_threads();

    let mut sums = [[[0.0; 4]; ACROSS]; 4 * DOWN];
    let (mut stage, mut spare) = (0, STAGES - 1);
    let mut next = factors(stage, 0);
    for step in 0..steps {
        fetch(step + STAGES - 1, spare);
        #[unroll]
        for depth in 0..DEPTH {
            // The factors run one k ahead of the products, also from one stage into the next.
            let (from_a, from_b) = next;
            if depth + 1 < DEPTH {
                next = factors(stage, depth + 1);
            } else {
                pipeline::wait::<{ STAGES - 2 }>();
                // Nobody may read the next stage before all threads' copies are in. And whoever passes
                // here knows that all have finished reading this one, which the next step refills.
                sync_threads();
                spare = stage;
                if step + 1 < steps {
                    stage = if stage + 1 == STAGES { 0 } else { stage + 1 };
                }
                next = factors(stage, 0);
            }
            #[unroll]
            for i in 0..4 * DOWN {
                #[unroll]
                for j in 0..4 * ACROSS {
                    // To and fro, so that each product shares a factor with the one before it. The
                    // hardware then keeps that factor at hand, and reads one register less.
                    let j = if i % 2 == 0 { j } else { 4 * ACROSS - 1 - j };
                    sums[i][j / 4][j % 4] += from_a[i / 4][i % 4] * from_b[j / 4][j % 4];
                }
            }
        }
    }

    // A 16-byte store would tie four sums to four neighbouring registers. Stored singly, each can
    // live in another register bank than its factors, which the loop above gains more from.
    #[unroll]
    for i in 0..4 * DOWN {
        #[unroll]
        for j in 0..4 * ACROSS {
            let (row, column) = (row + i / 4 * ROW_GAP + i % 4, column + j / 4 * COLUMN_GAP);
            store_inside(c.matrix(m, n), top + row, left + column + j % 4, [sums[i][j / 4][j % 4]]);
        }
    }
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    size @ [m, n, k]: [usize; 3],
    scratch: &Scratch,
) -> Result<()> {
    if size.contains(&0) {
        return Ok(c.set_8(0)?);
    }
    let (down, across, steps) = (m.div_ceil(ROWS), n.div_ceil(COLUMNS), k.div_ceil(DEPTH));
    let a = padded::<true>(a, [m, k], [steps * DEPTH, down * ROWS], scratch)?;
    let b = padded::<false>(b, [k, n], [steps * DEPTH, across * COLUMNS], scratch)?;
    product(Launch::new(down * across, THREADS), &a, &b, c, m, n, steps)
}
