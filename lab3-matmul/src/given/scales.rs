//! Powers of two that bring each row of A and each column of B into the range of `f16`.
//!
//! Both are called *lines*: a line runs along K. A power of two changes no digit, and every term of
//! an element of C carries the same two, so they can be taken out again at the end.

use common::matmul::Scratch;
use warplab::prelude::*;

const THREADS: usize = 256;
/// How much of a column one thread looks through.
const STRETCH: usize = 64;

/// The bits of a magnitude. They order as the magnitudes do, with infinity and NaN on top.
#[device]
fn size_bits(value: f32) -> u32 {
    value.abs().to_bits()
}

/// Each warp looks through one row.
#[kernel]
fn largest_in_rows(a: Global<f32>, mut largest: Global<u32>, m: usize, k: usize) {
    let row = (block_idx().x * THREADS + thread_idx().x) / WARP_SIZE;
    if row >= m {
        return;
    }
    let mut most = 0;
    #[unroll(16)]
    for i in (lane_id()..k).step_by(WARP_SIZE) {
        most = size_bits(a[row * k + i]).max(most);
    }
    #[unroll]
    for round in 0..5 {
        most = warp::shuffle_xor(FULL_MASK, most, 1 << round).max(most);
    }
    if lane_id() == 0 {
        largest[row] = most;
    }
}

/// Each thread looks through a stretch of one column.
#[kernel]
fn largest_in_columns(b: Global<f32>, mut largest: Global<u32>, n: usize, k: usize) {
    let thread = block_idx().x * THREADS + thread_idx().x;
    let (start, column) = (thread / n * STRETCH, thread % n);
    if start >= k {
        return;
    }
    let mut most = 0;
    #[unroll(16)]
    for i in start..k.min(start + STRETCH) {
        most = size_bits(b[i * n + column]).max(most);
    }
    largest.atomic_max(column, most);
}

/// The bits of the largest magnitude in each line: A's `m` rows, and then B's `n` columns. No size is 0.
pub fn find_largest(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    [m, n, k]: [usize; 3],
    scratch: &Scratch,
) -> Result<[DeviceSlice<u32>; 2]> {
    let (mut of_rows, mut of_columns) = (scratch.take(m)?, scratch.take(n)?);
    let launch = |threads: usize| Launch::new(threads.div_ceil(THREADS), THREADS);
    of_columns.set_8(0)?;
    largest_in_rows(launch(m * WARP_SIZE), a, &mut of_rows, m, k)?;
    largest_in_columns(launch(n * k.div_ceil(STRETCH)), b, &mut of_columns, n, k)?;
    Ok([of_rows, of_columns])
}

/// The power of two that puts a line's `largest` value between 2¹⁴ and 2¹⁵, just below the end of `f16`.
#[device]
pub fn power_for(largest: u32) -> i32 {
    let exponent = (largest >> 23).max(1) as i32 - 127;
    14 - exponent
}

/// `value`·2^`power`, in two steps, since that power itself may be beyond `f32`.
#[device]
pub fn scaled(value: f32, power: i32) -> f32 {
    let two_to = |power: i32| f32::from_bits(((power.clamp(-126, 127) + 127) as u32) << 23);
    value * two_to(power / 2) * two_to(power - power / 2)
}
