//! C = A·B to the accuracy of `f32`, from three `f16` products on tensor cores.
//!
//! A block owns 128×128 of C, and a warp 64×32 of that, as 4×4 tiles of 16×8.

use common::matmul::Scratch;
use warplab::prelude::*;

use crate::given::order::tile_of_block;
use crate::given::panels::{
    HIGH, LINES, LOW, LOW_SCALE, Lines, Packed, STEP_RUNS, STEP_WORDS, offset, pack_both, pack_run,
    steps, store_tile,
};
use crate::given::stages::{STAGE_WORDS, THREADS, fetch_step, panel};

/// Three stages take 96 KiB, which every card from `sm_80` on has.
const STAGES: usize = 3;
/// A warp's tiles.
const DOWN: usize = 4;
const ACROSS: usize = 4;
/// One `mma_f16` takes two runs.
const SLICES: usize = STEP_RUNS / 2;

/// The high and the low part of `value`, so that it is nearly `high + low / LOW_SCALE`.
#[device]
fn split(value: f32) -> [u16; 2] {
    let high = tensor::to_f16(value);
    // The difference is exact: it is the bits that the rounding left out.
    let low = tensor::to_f16((value - tensor::from_f16(high)) * LOW_SCALE);
    [high, low]
}

#[kernel]
fn pack(matrix: Global<f32>, largest: Global<u32>, mut panels: Global<u32>, lines: Lines) {
    pack_run(matrix, largest, panels, lines, split);
}

/// A and B in panels. No size is 0.
pub fn split_both(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    size: [usize; 3],
    scratch: &Scratch,
) -> Result<[Packed; 2]> {
    pack_both(a, b, size, scratch, |launch, matrix, packed, lines| {
        pack(launch, matrix, &packed.largest, &mut packed.panels, lines)
    })
}

#[kernel(arch = "sm_80", max_threads = THREADS)]
fn product(
    a: Global<u32>,
    b: Global<u32>,
    a_largest: Global<u32>,
    b_largest: Global<u32>,
    mut c: Global<f32>,
    size: [usize; 3],
) {
    let stages = dynamic_shared!(u32);
    let [m, n, k] = size;
    let (a_panel, b_panel) = tile_of_block(m.div_ceil(LINES), n.div_ceil(LINES));
    let (t, steps) = (thread_idx().x, steps(k));
    // The warps stand 2×4 in the block.
    let (warp, lane) = (t / WARP_SIZE, t % WARP_SIZE);
    let (row, column) = (warp / 4 * 16 * DOWN, warp % 4 * 8 * ACROSS);

    let (a, b) = (panel(a, a_panel, steps), panel(b, b_panel, steps));
    let fetch = |step: usize, stage: usize| fetch_step(stages, stage, [a, b], step);
    // The operands of one tile of A, and of two of B.
    let a_tile = |start: usize, slice: usize, part: usize, i: usize| {
        let (run, line) = (2 * slice + lane / 16, row + 16 * i + lane % 16);
        tensor::load_matrices(stages, start + offset(run, part, line))
    };
    let b_tiles = |start: usize, slice: usize, part: usize, j: usize| {
        let (run, line) = (2 * slice + lane / 8 % 2, column + 8 * j + lane / 16 * 8 + lane % 8);
        let words = tensor::load_matrices(stages, start + STEP_WORDS + offset(run, part, line));
        ([words[0], words[1]], [words[2], words[3]])
    };

    #[unroll]
    for step in 0..STAGES - 1 {
        fetch(step, step);
    }
    let mut large = [[[0.0; 4]; ACROSS]; DOWN];
    let mut small = [[[0.0; 4]; ACROSS]; DOWN];
    let (mut stage, mut spare) = (0, STAGES - 1);
    for step in 0..steps {
        pipeline::wait::<{ STAGES - 2 }>();
        // Nobody may read this stage before all threads' copies are in. And whoever passes here
        // knows that all have finished reading the spare one, which is refilled below.
        sync_threads();

        let start = stage * STAGE_WORDS;
        let mut from_b = [[[[0; 2]; ACROSS]; 2]; SLICES];
        #[unroll]
        for slice in 0..SLICES {
            #[unroll]
            for j in (0..ACROSS).step_by(2) {
                #[unroll]
                for part in 0..2 {
                    let (first, second) = b_tiles(start, slice, part, j);
                    from_b[slice][part][j] = first;
                    from_b[slice][part][j + 1] = second;
                }
            }
        }
        #[unroll]
        for i in 0..DOWN {
            // The tensor core cuts its sums off, so the large terms stay in it for one step only.
            let mut partial = [[0.0; 4]; ACROSS];
            #[unroll]
            for slice in 0..SLICES {
                let (high, low) = (a_tile(start, slice, HIGH, i), a_tile(start, slice, LOW, i));
                #[unroll]
                for j in 0..ACROSS {
                    partial[j] = tensor::mma_f16(high, from_b[slice][HIGH][j], partial[j]);
                    small[i][j] = tensor::mma_f16(high, from_b[slice][LOW][j], small[i][j]);
                    small[i][j] = tensor::mma_f16(low, from_b[slice][HIGH][j], small[i][j]);
                }
            }
            #[unroll]
            for at in 0..4 * ACROSS {
                large[i][at / 4][at % 4] += partial[at / 4][at % 4];
            }
            // By now the tensor core has work queued, which hides the cost of starting the copies.
            if i == 0 {
                fetch(step + STAGES - 1, spare);
            }
        }
        (stage, spare) = (if stage + 1 == STAGES { 0 } else { stage + 1 }, stage);
    }

    #[unroll]
    for i in 0..DOWN {
        #[unroll]
        for j in 0..ACROSS {
            let sum = |at: usize| large[i][j][at] + small[i][j][at] / LOW_SCALE;
            let corner = (a_panel * LINES + row + 16 * i, b_panel * LINES + column + 8 * j);
            store_tile(
                c.matrix(m, n),
                [a_largest, b_largest],
                corner,
                [sum(0), sum(1), sum(2), sum(3)],
            );
        }
    }
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    size @ [m, n, _]: [usize; 3],
    scratch: &Scratch,
) -> Result<()> {
    if size.contains(&0) {
        return Ok(c.set_8(0)?);
    }
    let [a, b] = split_both(a, b, size, scratch)?;
    let launch = Launch::new(m.div_ceil(LINES) * n.div_ceil(LINES), THREADS)
        .shared_bytes(STAGES * STAGE_WORDS * size_of::<u32>())
        .allow_large_shared();
    product(launch, &a.panels, &b.panels, &a.largest, &b.largest, c, size)
}
