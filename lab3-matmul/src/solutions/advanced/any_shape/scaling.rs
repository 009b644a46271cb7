//! Scales for `f16`, without a pre-pass that finds each line's largest value.
//!
//! A line is scaled for the values that it has shown *so far*. When one comes that would not fit, the
//! line's power of two drops, and the sums that are there already shrink to match. That is rare after
//! the first step. No value gets a smaller scale than a pre-pass would give it, so no accuracy is lost.

use warplab::prelude::*;

use super::staging::{HALF, own_share};
use crate::given::panels::{HIGH, LOW, LOW_SCALE, RUN, offset};
use crate::given::scales::power_for;

/// The power that a line starts with. Its inverse is still a normal `f32`, and under it even the
/// smallest `f32` keeps its bit.
pub const FIRST_POWER: i32 = 126;
const LARGEST_F16: f32 = 65_504.0;

/// 2^`power`, from -126 to 127.
#[device]
pub fn two_to(power: i32) -> f32 {
    f32::from_bits(((power + 127) as u32) << 23)
}

/// A line's power after a step, of which this thread has one half and the lane 16 away the other.
#[device]
pub fn fitted(power: i32, values: [f32; HALF]) -> i32 {
    // Two chains, so that no instruction waits for the one before it.
    let mut largest = [values[0].abs(), values[1].abs()];
    #[unroll]
    for i in 2..HALF {
        largest[i % 2] = largest[i % 2].max(values[i].abs());
    }
    let own = largest[0].max(largest[1]);
    let largest = own.max(warp::shuffle_xor(FULL_MASK, own, 16));
    // A new power leaves room for values twice as large, which saves most drops.
    if largest * two_to(power) > LARGEST_F16 { power_for(largest.to_bits()) } else { power }
}

/// Scales and splits this thread's values, and stores them in `step`, which lies as in a panel.
#[device]
pub fn split_into(step: Shared<u32>, values: [f32; HALF], power: i32) {
    let (line, half) = own_share();
    let mut own = step.slice(offset(half * HALF / RUN, HIGH, line)..);
    let low = |value: f32, high: u32| {
        tensor::from_f16(high as u16).mul_add(-LOW_SCALE, value * LOW_SCALE)
    };
    #[unroll]
    for run in 0..HALF / RUN {
        let (mut highs, mut lows) = ([0; RUN / 2], [0; RUN / 2]);
        #[unroll]
        for i in 0..RUN / 2 {
            let at = run * RUN + 2 * i;
            let (even, odd) = (values[at] * two_to(power), values[at + 1] * two_to(power));
            highs[i] = tensor::to_f16_pair(even, odd);
            lows[i] = tensor::to_f16_pair(low(even, highs[i]), low(odd, highs[i] >> 16));
        }
        own.store4(offset(run, HIGH, 0), highs);
        own.store4(offset(run, LOW, 0), lows);
    }
}

/// What a line's sums shrink by when its power drops. After 2⁻¹²⁶, the rest is too small to matter.
#[device]
pub fn shrinkage(old: i32, new: i32) -> f32 {
    two_to((new - old).max(-126))
}

/// The inverse of a line's scale, as two factors: a row's inverse times a column's may be beyond `f32`.
#[device]
pub fn inverse(power: i32) -> [f32; 2] {
    [two_to(-(power >> 1)), two_to((power >> 1) - power)]
}
