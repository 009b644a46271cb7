//! Medium tiles: each warp owns a part of the tile, and the block shares steps of A and B.
//!
//! The steps are copied to shared memory as they are, with no pre-pass. Rows that are not aligned are
//! copied value by value. A warp still reads 32 neighbours then, where one of a small tile would read
//! scraps of eight rows.

use warplab::prelude::*;

use super::slabs::{SLAB, WarpSums};
use crate::given::pieces::{Piece, Pieces, STEP};

pub const THREADS: usize = 128;
const STAGES: usize = 3;
/// What pads a row of A's step and one of B's, so that the loads of a slab have no bank conflicts.
const PADDING: [usize; 2] = [4, 8];
pub const TILE: [usize; 2] = [ROWS, COLUMNS];
const ROWS: usize = 64;
const COLUMNS: usize = 128;
/// The rows and the columns of a warp, in eights. The warps stand side by side.
const DOWN: usize = 8;
const ACROSS: usize = 4;
/// The blocks for which an SM has registers.
pub const RESIDENT: usize = 2;
/// The values in one stage: a step of A, and then one of B.
const STAGE_LEN: usize = ROWS * (STEP + PADDING[0]) + STEP * (COLUMNS + PADDING[1]);

pub fn launch(pieces: Pieces) -> Launch<'static> {
    let bytes = STAGES * STAGE_LEN * size_of::<f32>();
    Launch::new(pieces.count(), THREADS).shared_bytes(bytes).allow_large_shared()
}

/// Starts to fill `WIDTH` of each row of `step` from `(top, left)` of a matrix on, `N` neighbours at a
/// time. What is beyond the edges becomes zero.
#[device]
fn copy<const WIDTH: usize, const N: usize>(
    step: Shared<f32, 2>,
    matrix: Global<f32, 2>,
    (top, left): (usize, usize),
) {
    let ([rows, columns], [height, pitch]) = (matrix.shape(), step.shape());
    let (first, sweep) = (N * (thread_idx().x % THREADS), N * THREADS / WIDTH);
    let (row, column) = (first / WIDTH, first % WIDTH);
    let inside = if left + column < columns { height.min(rows - top) } else { 0 };
    let (mut to, end) = ((row * pitch + column) as u32, (inside * pitch) as u32);
    let (mut from, gap) = ((top + row) * columns + left + column, (sweep * pitch) as u32);
    let (mut step, matrix) = (step.flat(), matrix.flat());

    // Unrolled whole, these loops would keep the address of every copy in registers.
    while 4 * sweep <= height && to + 3 * gap < end {
        #[unroll]
        for _ in 0..4 {
            pipeline::copy::<f32, N, 1, 1>(&mut step, to as usize, matrix, from);
            (to, from) = (to + gap, from + sweep * columns);
        }
    }
    while to < end {
        pipeline::copy::<f32, N, 1, 1>(&mut step, to as usize, matrix, from);
        (to, from) = (to + gap, from + sweep * columns);
    }
    while to < step.len() as u32 {
        step.store_wide(to as usize, [0.0; N]);
        to += gap;
    }
}

/// [`copy`], in the widest accesses that the matrix allows.
#[device]
fn fetch<const WIDTH: usize>(step: Shared<f32, 2>, matrix: Global<f32, 2>, corner: (usize, usize)) {
    if matrix.shape()[1].is_multiple_of(4) && matrix.is_aligned::<4>() {
        copy::<WIDTH, 4>(step, matrix, corner);
    } else {
        copy::<WIDTH, 1>(step, matrix, corner);
    }
}

/// Does this block's piece. `stages` holds [`STAGES`] steps of A and of B.
#[device]
pub fn product(
    a: Global<f32>,
    b: Global<f32>,
    c: Global<f32>,
    partials: Global<f32>,
    pieces: Pieces,
    stages: Shared<f32>,
) {
    let [m, n, k] = pieces.size;
    let Piece { top, left, start, end } = pieces.piece(block_idx().x);
    let column = thread_idx().x % THREADS / WARP_SIZE * 8 * ACROSS;
    let (g, t) = (lane_id() / 4, lane_id() % 4);
    let stage_at = |stage: usize| stages.slice(stage * STAGE_LEN..);
    let of_a = |stage: usize| stage_at(stage).matrix(ROWS, STEP + PADDING[0]);
    let of_b =
        |stage: usize| stage_at(stage).slice(of_a(0).len()..).matrix(STEP, COLUMNS + PADDING[1]);

    // The copies run ahead, so the first rounds only copy, and the last ones only multiply.
    let (ahead, is_inside) = ((STAGES - 1) * STEP, left + column < n);
    let (mut own, mut depth, mut stage) = (WarpSums::<DOWN, ACROSS>::zero(), start, 0);
    while depth < end + ahead {
        pipeline::wait::<{ STAGES - 2 }>();
        // Nobody may read the oldest stage before all threads' copies are in, or refill the one that
        // a slower warp still reads.
        sync_threads();
        if depth < end {
            fetch::<STEP>(of_a(stage), a.matrix(m, k), (top, depth));
            fetch::<COLUMNS>(of_b(stage), b.matrix(k, n), (depth, left));
        }
        pipeline::commit();
        stage = if stage + 1 == STAGES { 0 } else { stage + 1 };

        if is_inside && depth >= start + ahead {
            let (mut slab, filled) = (0, STEP.min(end + ahead - depth));
            while slab < filled {
                let (mut from_a, mut from_b) = ([[0.0; 4]; DOWN], [[0.0; ACROSS]; 4]);
                #[unroll]
                for i in 0..DOWN {
                    // Made for pairs of `f16`s, it moves `f32`s too: a lane gets t, t + 4, .. of row g.
                    let at =
                        (8 * i + lane_id() % 8) * (STEP + PADDING[0]) + slab + lane_id() / 8 * 4;
                    let [w, x, y, z] = tensor::load_matrices(stage_at(stage).cast::<u32>(), at);
                    from_a[i] = [
                        f32::from_bits(w),
                        f32::from_bits(x),
                        f32::from_bits(y),
                        f32::from_bits(z),
                    ];
                }
                #[unroll]
                for i in 0..4 {
                    from_b[i] = of_b(stage).load4((slab + 4 * i + t, column + ACROSS * g));
                }
                own.add(from_a, from_b);
                slab += SLAB;
            }
        }
        depth += STEP;
    }

    // The sums pass through shared memory, so that a warp stores neighbours even if rows are not aligned.
    // Nobody may overwrite a stage that a slower warp still reads.
    sync_threads();
    let mut tile = stages.matrix(ROWS, COLUMNS + 4);
    #[unroll]
    for quad in 0..DOWN * ACROSS / 2 {
        let (down, across) = WarpSums::<DOWN, ACROSS>::place(quad);
        tile.store4((down, column + across), own.quad(quad));
    }
    // Nobody may read a row before its owners have filled it.
    sync_threads();
    let target = pieces.target(block_idx().x, c, partials);
    if target.0.shape()[1].is_multiple_of(4) && target.0.is_aligned::<4>() {
        store::<4>(target, tile);
    } else {
        store::<1>(target, tile);
    }
}

/// Copies what fits of `tile` to `(top, left)` of `target`, `N` neighbours at a time.
#[device]
fn store<const N: usize>(
    (mut target, top, left): (Global<f32, 2>, usize, usize),
    tile: Shared<f32, 2>,
) {
    let ([rows, columns], first) = (target.shape(), N * (thread_idx().x % THREADS));
    let (column, sweep) = (first % COLUMNS, N * THREADS / COLUMNS);
    if left + column < columns {
        #[unroll(4)]
        for row in (first / COLUMNS..ROWS.min(rows - top)).step_by(sweep) {
            target.store_wide((top + row, left + column), tile.load_wide::<N>((row, column)));
        }
    }
}
