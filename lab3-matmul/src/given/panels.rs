//! A and B as tensor cores want them: scaled, split into `f16` parts, and packed into panels.
//!
//! A *panel* is 128 lines (rows of A, or columns of B). A *run* is eight values along K, which make
//! 16 bytes in each part. In memory a panel is:
//!
//! ```text
//! run 0:  high parts of line 0, 1, .. 127    low parts of line 0, 1, .. 127
//! run 1:  high parts of line 0, 1, .. 127    low parts of line 0, 1, .. 127
//! ..
//! ```
//!
//! So any stretch of K is one stretch of memory, and eight neighbouring lines cover all banks. Lines
//! and runs beyond the matrix are zeros, so that the product's loop needs no guards.

use common::matmul::Scratch;
use warplab::prelude::*;

use super::edges::store_inside;
use super::scales::{find_largest, power_for, scaled};

/// The lines in a panel, and so the side of a block's part of C.
pub const LINES: usize = 128;
/// The values of one line in a run.
pub const RUN: usize = 8;
/// The `u32`s of one run of a panel, with both parts.
pub const RUN_WORDS: usize = 2 * LINES * RUN / 2;
/// The runs in one step along K. A panel has whole steps.
pub const STEP_RUNS: usize = 4;
/// The `u32`s of one step of a panel.
pub const STEP_WORDS: usize = STEP_RUNS * RUN_WORDS;

/// The part that holds a value's leading 11 bits.
pub const HIGH: usize = 0;
/// The part that holds the next 11, times [`LOW_SCALE`].
pub const LOW: usize = 1;
/// Lifts a low part to the size of its high part, so that it keeps its bits as long as that does.
pub const LOW_SCALE: f32 = 2048.0;

const PACK_THREADS: usize = 256;
/// The lines that one block packs, for one step.
const PACK_LINES: usize = PACK_THREADS / STEP_RUNS;

/// Where in a panel the 16 bytes of this run, part and line start, in `u32`s.
#[device]
pub fn offset(run: usize, part: usize, line: usize) -> usize {
    run * RUN_WORDS + (part * LINES + line) * RUN / 2
}

/// The steps along K in each panel.
#[device]
pub fn steps(k: usize) -> usize {
    k.div_ceil(STEP_RUNS * RUN)
}

/// How the lines of a matrix lie in memory.
#[device]
#[derive(Clone, Copy)]
pub struct Lines {
    count: usize,
    k: usize,
    are_rows: bool,
}

/// One of the two matrices, packed.
pub struct Packed {
    /// Its panels, one after another.
    pub panels: DeviceSlice<u32>,
    /// The bits of the largest magnitude in each line.
    pub largest: DeviceSlice<u32>,
}

/// Packs A and B. No size is 0. `kernel` launches a kernel whose body is [`pack_run`].
pub fn pack_both(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    [m, n, k]: [usize; 3],
    scratch: &Scratch,
    kernel: impl Fn(Launch<'_>, &DeviceSlice<f32>, &mut Packed, Lines) -> Result<()>,
) -> Result<[Packed; 2]> {
    let [of_rows, of_columns] = find_largest(a, b, [m, n, k], scratch)?;
    let pack = |matrix, largest, lines: Lines| -> Result<Packed> {
        let panel_steps = lines.count.div_ceil(LINES) * steps(k);
        let mut packed = Packed { panels: scratch.take(panel_steps * STEP_WORDS)?, largest };
        kernel(
            Launch::new(panel_steps * LINES / PACK_LINES, PACK_THREADS),
            matrix,
            &mut packed,
            lines,
        )?;
        Ok(packed)
    };
    // B first: it was read last, so some of it is still in the L2 cache.
    let b = pack(b, of_columns, Lines { count: n, k, are_rows: false })?;
    Ok([pack(a, of_rows, Lines { count: m, k, are_rows: true })?, b])
}

/// Packs this thread's run of one line. `split` gives the two parts of a scaled value.
#[device]
pub fn pack_run(
    matrix: Global<f32>,
    largest: Global<u32>,
    mut panels: Global<u32>,
    Lines { count, k, are_rows }: Lines,
    split: impl Fn(f32) -> [u16; 2],
) {
    // Neighbouring blocks take neighbouring memory.
    let (block, groups) = (block_idx().x, grid_dim().x / steps(k));
    let (group, step) = if are_rows {
        (block / steps(k), block % steps(k))
    } else {
        (block % groups, block / groups)
    };
    // A warp takes 8 lines and 4 runs, which makes whole sectors whichever way the lines lie.
    let line = group * PACK_LINES + thread_idx().x / WARP_SIZE * 8 + lane_id() % 8;
    let run = step * STEP_RUNS + lane_id() / 8;

    let (first, stride) = if are_rows { (line * k, 1) } else { (line, count) };
    // Along a row each of these loads takes a sector for each lane, but all eight take the same ones,
    // so the L1 cache serves seven of them.
    let mut values = [0.0; RUN];
    #[unroll]
    for i in 0..RUN {
        if line < count && run * RUN + i < k {
            values[i] = matrix[first + (run * RUN + i) * stride];
        }
    }
    let power = if line < count { power_for(largest[line]) } else { 0 };
    let mut parts = [[0; RUN / 2]; 2];
    #[unroll]
    for i in 0..RUN / 2 {
        let even = split(scaled(values[2 * i], power));
        let odd = split(scaled(values[2 * i + 1], power));
        parts[HIGH][i] = tensor::pair(even[HIGH], odd[HIGH]);
        parts[LOW][i] = tensor::pair(even[LOW], odd[LOW]);
    }
    let panel = line / LINES * steps(k) * STEP_WORDS;
    panels.store4(panel + offset(run, HIGH, line % LINES), parts[HIGH]);
    panels.store4(panel + offset(run, LOW, line % LINES), parts[LOW]);
}

/// Takes the scales out of a 16×8 tile that a warp holds as `mma_f16` leaves it, and stores what
/// falls inside C. The tile starts at `(top, left)`.
#[device]
pub fn store_tile(
    c: Global<f32, 2>,
    [a_largest, b_largest]: [Global<u32>; 2],
    (top, left): (usize, usize),
    sums: [f32; 4],
) {
    let power = |largest: Global<u32>, line: usize| power_for(largest[line.min(largest.len() - 1)]);
    let (row, column) = (top + lane_id() / 4, left + lane_id() % 4 * 2);
    let across = [power(b_largest, column), power(b_largest, column + 1)];
    #[unroll]
    for half in 0..2 {
        let down = power(a_largest, row + 8 * half);
        let unscaled = |j: usize| scaled(sums[2 * half + j], -down - across[j]);
        store_inside(c, row + 8 * half, column, [unscaled(0), unscaled(1)]);
    }
}
