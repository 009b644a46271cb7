//! A warp's sums for 8·`DOWN` × 8·`ACROSS` of C, to which it adds one *slab* of K at a time.
//!
//! The values come as `f32`s, and are split in registers into TF32 parts, which need no scales.
//!
//! A sum does not care which of its terms a lane holds, and a column of C may be any column of an
//! instruction. So a lane takes neighbours, in wide loads. With g = lane / 4 and t = lane % 4:
//!
//! | | Rows | Columns |
//! |---|---|---|
//! | Of A's slab | g, g + 8, .. | Four that depend on t alone |
//! | Of B's slab | The same four | `ACROSS` from `ACROSS`·g on, one for each instruction |
//! | Of C | g, g + 8, .. | 2·`ACROSS` from 2·`ACROSS`·t on |

use warplab::prelude::*;

use crate::given::panels::LOW_SCALE;

/// How much of K a slab has.
pub const SLAB: usize = 16;

/// The high and the low part of `value`, so that it is nearly `high + low / LOW_SCALE`. A tensor core
/// ignores the bits of the low part that a TF32 lacks.
#[device]
fn split(value: f32) -> (f32, f32) {
    // This is `to_tf32` without its test for NaN, which the low part carries anyway.
    let high = f32::from_bits(value.to_bits().wrapping_add(1 << 12) >> 13 << 13);
    (high, (value - high) * LOW_SCALE)
}

/// An instruction takes two of a lane's rows, so half of each array is never used, and costs nothing.
#[device]
pub struct WarpSums<const DOWN: usize, const ACROSS: usize> {
    large: [[[f32; 4]; ACROSS]; DOWN],
    small: [[[f32; 4]; ACROSS]; DOWN],
}

#[device]
impl<const DOWN: usize, const ACROSS: usize> WarpSums<DOWN, ACROSS> {
    pub fn zero() -> Self {
        Self { large: [[[0.0; 4]; ACROSS]; DOWN], small: [[[0.0; 4]; ACROSS]; DOWN] }
    }

    pub fn add(&mut self, from_a: [[f32; 4]; DOWN], from_b: [[f32; ACROSS]; 4]) {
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
                    self.small[i][j] = tensor::mma_tf32(high, [b0.1, b1.1], self.small[i][j]);
                    partial[j] = tensor::mma_tf32(high, [b0.0, b1.0], partial[j]);
                    self.small[i][j] = tensor::mma_tf32(low, [b0.0, b1.0], self.small[i][j]);
                }
            }
            #[unroll]
            for at in 0..4 * ACROSS {
                self.large[i][at / 4][at % 4] += partial[at / 4][at % 4];
            }
        }
    }

    /// A lane's sums make `DOWN`·`ACROSS`/2 *quads* of four neighbours. This is one of them.
    pub fn quad(&self, quad: usize) -> [f32; 4] {
        let (row, first) = (quad / (ACROSS / 2), quad % (ACROSS / 2) * 4);
        let sum = |column: usize| {
            let (i, j, at) = (row / 2, column % ACROSS, row % 2 * 2 + column / ACROSS);
            self.large[i][j][at] + self.small[i][j][at] / LOW_SCALE
        };
        [sum(first), sum(first + 1), sum(first + 2), sum(first + 3)]
    }

    /// The row and the column at which that quad starts.
    pub fn place(quad: usize) -> (usize, usize) {
        let (g, t) = (lane_id() / 4, lane_id() % 4);
        (quad / (ACROSS / 2) * 8 + g, 2 * ACROSS * t + quad % (ACROSS / 2) * 4)
    }
}
