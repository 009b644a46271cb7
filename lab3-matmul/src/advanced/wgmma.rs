//! The three `f16` products on Hopper, whose tensor cores read shared memory themselves.
//!
//! Start from your `mma.rs`. The pre-pass, the copies and the stores stay as they are.

use common::matmul::Scratch;
use warplab::prelude::*;

use super::mma::split_both;
use crate::given::order::tile_of_block;
use crate::given::panels::{self, LINES};
use crate::given::stages::{self, STAGE_WORDS, THREADS};

const STAGES: usize = 6;

/// Each block multiplies one panel of A by one of B, and each warpgroup takes 64 rows of A.
#[kernel(arch = "sm_90a", max_threads = THREADS)]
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
    let steps = panels::steps(k);
    let (a, b) = (stages::panel(a, a_panel, steps), stages::panel(b, b_panel, steps));

    // Your task: replace each warp's `load_matrices` and `mma_f16` by `warpgroup::Accumulator`s.
    // Their products run in the background, so decide what each wait and each barrier must cover.
    todo!("multiply the panels");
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
