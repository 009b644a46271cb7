//! Q and FHd at any positions, with both the special-function units and the FMA units kept busy.
//!
//! A block owns 1,024 voxels and a share of the samples. A thread keeps the sums of 4 voxels, so each
//! sample that it loads serves 4 pairs. Three of those get their sine and cosine from the hardware, and
//! one from polynomials.

use std::f32::consts::TAU;

use warplab::prelude::*;

use super::split::samples_per_block;
use super::trig::{by_hardware, by_polynomials, flipped};
use crate::problem::{Sample, Scan, dot, load_position};

const THREADS: usize = 256;
/// The voxels of a thread.
const VOXELS: usize = 4;
/// How many of them use polynomials. With more, the SM runs out of instruction slots before it runs out
/// of special-function units.
pub const BY_POLYNOMIALS: usize = 1;
/// The samples of one pass of the inner loop.
const UNROLL: usize = 16;
/// Several times what an SM holds, so that the SMs finish at nearly the same time.
pub const BLOCKS_PER_SM: usize = 16;

/// `sum` + `weight`·e^{i·angle}. Unless `COMPLEX`, the weight is real, as Q's are.
#[device]
fn add_term<const COMPLEX: bool>(
    [mut re, mut im]: [f32; 2],
    weight: [f32; 2],
    angle: f32,
    uses_polynomials: bool,
) -> [f32; 2] {
    let ([cos, sin], half_turns) =
        if uses_polynomials { by_polynomials(angle) } else { (by_hardware(angle), 0) };
    let real = flipped(weight[0], half_turns);
    re += real * cos;
    im += real * sin;
    if COMPLEX {
        let imaginary = flipped(weight[1], half_turns);
        re -= imaginary * sin;
        im += imaginary * cos;
    }
    [re, im]
}

/// Adds a share of the samples to `image`.
///
/// `min_blocks` also tells the assembler how many registers it may take. Left to guess, it saves them by
/// finishing each pair before it starts the next.
#[kernel(
    max_threads = THREADS,
    min_blocks = 3,
    instances(<false, BY_POLYNOMIALS>, <true, BY_POLYNOMIALS>, <false, 0>, <true, 0>)
)]
fn add_share<const COMPLEX: bool, const POLYNOMIALS: usize>(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    positions: Global<f32>,
    mut image: Global<f32>,
    share: usize,
) {
    // One 16-byte load fetches all that Q needs of a sample: 2πk, and the real part of the weight.
    let mut tile = shared!([[f32; 4]; THREADS]);
    let mut imaginary_weights = shared!([f32; THREADS]);
    let (t, voxels) = (thread_idx().x, image.len() / 2);
    let first_voxel = block_idx().x * THREADS * VOXELS + t;

    let mut own_positions = [[0.0; 3]; VOXELS];
    #[unroll]
    for v in 0..VOXELS {
        let voxel = first_voxel + v * THREADS;
        if voxel < voxels {
            own_positions[v] = load_position(positions, voxels, voxel);
        }
    }

    let mut sums = [[0.0; 2]; VOXELS];
    let first = block_idx().y * share;
    let end = (first + share).min(phi.len() / 2);
    for start in (first..end).step_by(THREADS) {
        // A sample of weight 0 adds nothing, so the last group of samples may be a whole one.
        let Sample { k, weight } =
            if start + t < end { Sample::load(k, phi, data, start + t) } else { Sample::default() };
        tile.store4((t, 0), [TAU * k[0], TAU * k[1], TAU * k[2], weight[0]]);
        if COMPLEX {
            imaginary_weights[t] = weight[1];
        }
        // Nobody may read a sample before its owner has stored it.
        sync_threads();

        for group in 0..(end - start).min(THREADS).div_ceil(UNROLL) {
            #[unroll]
            for i in 0..UNROLL {
                let s = group * UNROLL + i;
                let [kx, ky, kz, real] = tile.load4((s, 0));
                let weight = [real, if COMPLEX { imaginary_weights[s] } else { 0.0 }];
                #[unroll]
                for v in 0..VOXELS {
                    let angle = dot([kx, ky, kz], own_positions[v]);
                    sums[v] = add_term::<COMPLEX>(sums[v], weight, angle, v < POLYNOMIALS);
                }
            }
        }
        // Nobody may refill the tile while a slower thread still reads it.
        sync_threads();
    }

    #[unroll]
    for v in 0..VOXELS {
        let voxel = first_voxel + v * THREADS;
        if voxel < voxels {
            image.atomic_add(voxel, sums[v][0]);
            image.atomic_add(voxels + voxel, sums[v][1]);
        }
    }
}

/// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels.
pub fn sum(scan: &Scan, positions: &DeviceSlice<f32>, image: &mut DeviceSlice<f32>) -> Result<()> {
    sum_with::<BY_POLYNOMIALS>(scan, positions, image, BLOCKS_PER_SM)
}

/// [`sum`], with the two choices that the ladder varies.
pub fn sum_with<const POLYNOMIALS: usize>(
    scan: &Scan,
    positions: &DeviceSlice<f32>,
    image: &mut DeviceSlice<f32>,
    blocks_per_sm: usize,
) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    image.set_8(0)?;
    if scan.samples() == 0 {
        return Ok(());
    }
    let tiles = (image.len() / 2).div_ceil(THREADS * VOXELS);
    let share = samples_per_block(scan.samples(), tiles, blocks_per_sm)?;
    let launch = Launch::new((tiles, scan.samples().div_ceil(share)), THREADS);
    let Scan { k, phi, data } = scan;
    if data.is_empty() {
        add_share::<false, POLYNOMIALS>(launch, k, phi, data, positions, image, share)
    } else {
        add_share::<true, POLYNOMIALS>(launch, k, phi, data, positions, image, share)
    }
}
