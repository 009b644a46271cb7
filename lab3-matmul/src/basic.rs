//! C = A·B with a kernel that is given, in `given/knobs.rs`. You choose how it is set.

use common::matmul::Scratch;
use warplab::prelude::*;

use crate::given::knobs::{self, Knobs};

// Your task: predict what each knob does to the counters and to the time, and then set them.

/// The side of a block's part of C: 16, 32, 64 or 128.
const TILE: usize = 16;
/// The side of a thread's part: 1, 2, 4 or 8.
const OUTPUTS: usize = 1;
/// Copies of the inner loop's body: 1, 2, 4, 8 or 16.
const UNROLL: usize = 1;
/// Whether the next tiles are loaded while these are multiplied.
const PREFETCH: bool = false;
/// The most registers that a thread gets: 24 to 255.
const REGISTERS: usize = 32;

pub const KNOBS: Knobs = Knobs {
    tile: TILE,
    outputs: OUTPUTS,
    unroll: UNROLL,
    prefetch: PREFETCH,
    registers: REGISTERS,
}
.checked();

#[kernel(max_registers = REGISTERS)]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    let tiles = dynamic_shared!(f32);
    let (a, b, c) = (a.matrix(m, k), b.matrix(k, n), c.matrix(m, n));
    knobs::product::<TILE, OUTPUTS, UNROLL, PREFETCH>(a, b, c, tiles);
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    [m, n, k]: [usize; 3],
    _scratch: &Scratch,
) -> Result<()> {
    if m == 0 || n == 0 {
        return Ok(());
    }
    product(KNOBS.launch(m, n), a, b, c, m, n, k)
}
