//! The three `f16` products on Hopper, whose tensor cores read shared memory themselves.
//!
//! A block owns 128×128 of C, and each of its two warpgroups 64 rows of that.

use common::matmul::Scratch;
use warplab::prelude::*;
use warplab::warpgroup::{Accumulator, Operand};

use super::mma::split_both;
use crate::given::order::tile_of_block;
use crate::given::panels::{
    HIGH, LINES, LOW, LOW_SCALE, RUN_WORDS, STEP_WORDS, offset, steps, store_tile,
};
use crate::given::stages::{STAGE_WORDS, THREADS, fetch_step, panel};

const STAGES: usize = 6;
/// How many steps ahead the copies run. Of the other two stages, one is this step's, and the last
/// step's products may still be reading the other.
const AHEAD: usize = STAGES - 2;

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
    let (t, steps) = (thread_idx().x, steps(k));
    // Descriptors live in registers that a warp shares. The shuffle tells the compiler that all its
    // lanes have the same row.
    let row = warp::shuffle(FULL_MASK, (t / warpgroup::THREADS * 64) as u32, 0) as usize;

    let (a, b) = (panel(a, a_panel, steps), panel(b, b_panel, steps));
    let fetch = |step: usize, stage: usize| fetch_step(stages, stage, [a, b], step);
    let after = |stage: usize| if stage + 1 == STAGES { 0 } else { stage + 1 };

    #[unroll]
    for step in 0..AHEAD {
        fetch(step, step);
    }
    let mut large = [[0.0; 4]; 16];
    let (mut partial, mut small) = (Accumulator::zero(), Accumulator::zero());
    let (mut stage, mut spare) = (0, AHEAD);
    for step in 0..steps {
        pipeline::wait::<{ AHEAD - 1 }>();
        warpgroup::publish_operands();
        // Nobody may read this stage before all threads' copies are in. And whoever passes here
        // knows that the products of the step before last are done with the spare one.
        sync_threads();

        // One product takes two runs, from `run` on.
        let start = stage * STAGE_WORDS;
        let term = |run: usize, a_part: usize, b_part: usize| {
            (
                Operand::new(stages, start + offset(run, a_part, row), RUN_WORDS),
                Operand::new(stages, start + STEP_WORDS + offset(run, b_part, 0), RUN_WORDS),
            )
        };
        // The tensor core cuts its sums off, so the large terms stay in it for one step only.
        partial.set_to_products([term(0, HIGH, HIGH), term(2, HIGH, HIGH)]);
        fetch(step + AHEAD, spare);
        small.add_products([
            term(0, HIGH, LOW),
            term(0, LOW, HIGH),
            term(2, HIGH, LOW),
            term(2, LOW, HIGH),
        ]);

        // The small terms keep the tensor cores busy through these additions and the next barrier.
        warpgroup::wait::<1>();
        let partial = partial.sums();
        #[unroll]
        for at in 0..64 {
            large[at / 4][at % 4] += partial[at / 4][at % 4];
        }
        (stage, spare) = (after(stage), after(spare));
    }

    warpgroup::wait::<0>();
    let small = small.sums();
    #[unroll]
    for j in 0..16 {
        let sum = |at: usize| large[j][at] + small[j][at] / LOW_SCALE;
        let corner = (a_panel * LINES + t / WARP_SIZE * 16, b_panel * LINES + 8 * j);
        store_tile(
            c.matrix(m, n),
            [a_largest, b_largest],
            corner,
            [sum(0), sum(1), sum(2), sum(3)],
        );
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
