//! Brings steps of A and B into shared memory as they are, and hands each thread its share of them.
//!
//! A stage holds 128×32 of A and then 32×128 of B. A warp reads 16 lines of each: its lower lanes the
//! first half of the step, and its upper lanes the second. Padded rows would spare those reads their bank
//! conflicts, but copies to them are half as fast. So each row's columns are *swizzled*, or permuted.

use warplab::prelude::*;

use crate::given::panels::LINES;
use crate::given::pieces::{Piece, STEP};
use crate::given::stages::THREADS;

const TILE_WORDS: usize = LINES * STEP;
pub const RAW_WORDS: usize = 2 * TILE_WORDS;
/// The values that a thread takes of its row of A, and of its column of B.
pub const HALF: usize = STEP / 2;

/// Where an element of a step lies in a stage.
#[device]
fn place<const OF_A: bool>(row: usize, column: usize) -> usize {
    if OF_A {
        row * STEP + (column ^ (row % 8 * 4))
    } else {
        TILE_WORDS + row * LINES + (column ^ (row / HALF * 16))
    }
}

/// This thread's copies from A or from B, for one piece. They all lie in one column of a step.
///
/// With two warps to a scheduler, little hides an instruction's latency. So all that can be is worked
/// out once, and not in each step.
#[device]
#[derive(Clone, Copy)]
struct Copies<const OF_A: bool> {
    /// The matrix from this thread's first element on.
    source: Global<f32>,
    stride: u32,
    /// Whether the matrix's rows are aligned for copies of 16 bytes.
    is_wide: bool,
    /// That first element's place in a stage.
    to: u32,
    /// The rows and the columns from there to the matrix's edges.
    room: [i32; 2],
}

#[device]
impl<const OF_A: bool> Copies<OF_A> {
    const COLUMNS: usize = if OF_A { STEP } else { LINES };

    fn new(matrix: Global<f32, 2>, top: usize, left: usize) -> Self {
        let [rows, columns] = matrix.shape();
        let is_wide = columns.is_multiple_of(4) && matrix.is_aligned::<4>();
        let first = thread_idx().x * if is_wide { 4 } else { 1 };
        let (row, column) = (first / Self::COLUMNS, first % Self::COLUMNS);
        Self {
            source: matrix.flat().slice(matrix.len().min((top + row) * columns + left + column)..),
            stride: columns as u32,
            is_wide,
            to: place::<OF_A>(row, column) as u32,
            room: [(rows - top) as i32 - row as i32, (columns - left) as i32 - column as i32],
        }
    }

    fn start(&self, stage: Shared<f32>, step: u32) {
        if self.is_wide {
            self.start_by::<4>(stage, step, self.stride);
        } else {
            // The shuffle changes no value. It keeps the compiler from working out all sixteen offsets
            // before the loop over K, and holding them in registers that the sums need.
            self.start_by::<1>(stage, step, warp::shuffle(FULL_MASK, self.stride, 0));
        }
    }

    /// Each copy moves `WIDTH` values. What lies beyond the matrix becomes zeros.
    fn start_by<const WIDTH: usize>(&self, mut stage: Shared<f32>, step: u32, stride: u32) {
        let (down, across) = if OF_A { (0, step * STEP as u32) } else { (step * STEP as u32, 0) };
        let rows = if self.room[1] > across as i32 { self.room[0] - down as i32 } else { 0 };
        let skipped = down as usize * stride as usize + across as usize;
        let source = self.source.slice(self.source.len().min(skipped)..);
        // How many rows the block copies at once. They are too few, or whole eights, to change the swizzle.
        let sweep = WIDTH * THREADS / Self::COLUMNS;
        let to = |i: usize| {
            let swizzle = if OF_A { 0 } else { i * sweep / HALF * 16 };
            (self.to as usize ^ swizzle) + i * sweep * Self::COLUMNS
        };
        let from = |i: usize| i * sweep * stride as usize;
        if rows > (TILE_WORDS / Self::COLUMNS - sweep) as i32 {
            #[unroll]
            for i in 0..TILE_WORDS / (WIDTH * THREADS) {
                pipeline::copy::<f32, WIDTH, 1, 1>(&mut stage, to(i), source, from(i));
            }
        } else {
            #[unroll]
            for i in 0..TILE_WORDS / (WIDTH * THREADS) {
                if rows > (i * sweep) as i32 {
                    pipeline::copy::<f32, WIDTH, 1, 1>(&mut stage, to(i), source, from(i));
                }
            }
            #[unroll]
            for i in 0..TILE_WORDS / (WIDTH * THREADS) {
                if rows <= (i * sweep) as i32 {
                    stage.store_wide(to(i), [0.0; WIDTH]);
                }
            }
        }
    }
}

/// This thread's part in the copies of one piece.
#[device]
#[derive(Clone, Copy)]
pub struct Feed {
    a: Copies<true>,
    b: Copies<false>,
    pub steps: u32,
}

#[device]
impl Feed {
    pub fn new(a: Global<f32, 2>, b: Global<f32, 2>, Piece { top, left, start, end }: Piece) -> Self {
        let steps = (end - start).div_ceil(STEP) as u32;
        Self { a: Copies::new(a, top, start), b: Copies::new(b, start, left), steps }
    }

    /// Starts the copies of `step` into `stage`, as one group. Past the last step the group is empty,
    /// which keeps the count that `pipeline::wait` goes by.
    pub fn fetch(&self, stage: Shared<f32>, step: u32) {
        if step < self.steps {
            self.a.start(stage, step);
            self.b.start(stage, step);
        }
        pipeline::commit();
    }
}

/// This thread's line, of A's and of B's, and which half of the step it takes.
#[device]
pub fn own_share() -> (usize, usize) {
    let t = thread_idx().x % THREADS;
    (t / WARP_SIZE * 16 + t % 16, t / 16 % 2)
}

/// This thread's values of A, and those of B.
#[device]
pub fn own_values(stage: Shared<f32>) -> [[f32; HALF]; 2] {
    let (line, half) = own_share();
    let (mut of_a, mut of_b) = ([0.0; HALF], [0.0; HALF]);
    #[unroll]
    for i in (0..HALF).step_by(4) {
        let at = place::<true>(line, half * HALF + i);
        [of_a[i], of_a[i + 1], of_a[i + 2], of_a[i + 3]] = stage.load4(at);
    }
    // A lane gets the sums of lines 2t, 2t + 1, 2t + 8 and 2t + 9 of each 16. With the columns in this
    // order, those are four neighbours in C, and make one store.
    let column = line / 16 * 16 + line % 8 / 2 * 4 + line / 8 % 2 * 2 + line % 2;
    let own = stage.slice(place::<false>(half * HALF, column)..);
    #[unroll]
    for i in 0..HALF {
        of_b[i] = own[i * LINES];
    }
    [of_a, of_b]
}
