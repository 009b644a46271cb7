//! C = A·B to the accuracy of `f32`, from three `f16` products on tensor cores.
//!
//! Finish `split` first. `given/panels.rs` says how its parts lie in memory.

use common::matmul::Scratch;
use warplab::prelude::*;

use crate::given::order::tile_of_block;
use crate::given::panels::{self, LINES, Lines, Packed, pack_both, pack_run};
use crate::given::stages::{self, STAGE_WORDS, THREADS};

/// Three stages take 96 KiB, which every card from `sm_80` on has.
const STAGES: usize = 3;

/// The high and the low part of `value`, so that it is nearly `high + low / panels::LOW_SCALE`.
#[device]
fn split(value: f32) -> [u16; 2] {
    // Your task: round `value` to an `f16`, and then make a second one from what that left out.
    todo!("split the value")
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

/// Each block multiplies one panel of A by one of B.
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
    let steps = panels::steps(k);
    let (a, b) = (stages::panel(a, a_panel, steps), stages::panel(b, b_panel, steps));

    // Your task:
    //   1. Bring the steps of both panels into `stages`, in a pipeline of `stages::fetch_step`.
    //   2. Give each warp some tiles of 16×8. Fetch their operands with `tensor::load_matrices`, at
    //      `panels::offset`, and add up high·high, high·low and low·high with `tensor::mma_f16`.
    //   3. Join the sums, and hand each tile to `panels::store_tile`.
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
