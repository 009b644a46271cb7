//! C = A·B in plain `f32`, as fast as cuBLAS.
//!
//! This code is right already: it is the basic level's kernel. Run it to see what it costs and what
//! the goal is. Then write your own, with warp tiles, wide loads and several stages of tiles.

use common::matmul::Scratch;
use warplab::prelude::*;

use crate::given::knobs::{self, Knobs};

/// The oldest GPU that can run this file. `pipeline::copy4` needs "sm_80": say so here, and with
/// `arch` in the kernel's attribute.
pub const ARCH: &str = "sm_70";

const KNOBS: Knobs = Knobs { tile: 64, outputs: 4, unroll: 16, prefetch: true, registers: 128 };

#[kernel(max_threads = 256)]
fn product(a: Global<f32>, b: Global<f32>, mut c: Global<f32>, m: usize, n: usize, k: usize) {
    // Your task: replace this. You may use `edges.rs`, `order.rs` and `padding.rs` in `given/`.
    let tiles = dynamic_shared!(f32);
    knobs::product::<64, 4, 16, true>(a.matrix(m, k), b.matrix(k, n), c.matrix(m, n), tiles);
}

/// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes may
/// be 0. C holds rubbish at first. A pre-pass gets its memory from `scratch.take(len)`.
pub fn matmul(
    a: &DeviceSlice<f32>,
    b: &DeviceSlice<f32>,
    c: &mut DeviceSlice<f32>,
    [m, n, k]: [usize; 3],
    scratch: &Scratch,
) -> Result<()> {
    if m == 0 || n == 0 {
        return Ok(());
    }
    product(KNOBS.launch(m, n), a, b, c, m, n, k)
}
