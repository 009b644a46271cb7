//! Q and FHd, with tiles of samples and the hardware's sine and cosine.

use std::f32::consts::TAU;

use warplab::prelude::*;

use crate::problem::{Sample, Scan, dot, load_position, times};

/// The threads of a block, and the samples of a tile.
const THREADS: usize = 256;
/// The samples of one pass of the inner loop.
const UNROLL: usize = 16;
/// 1.5·2²³. Floats this large are whole numbers, so adding it rounds. `round_ties_even` would do too,
/// but it queues for the same units as the sine.
const ROUNDER: f32 = 12_582_912.0;

/// The same angle, between -½ and ½ of a turn. Nothing is lost: the subtraction is exact.
#[device]
pub fn without_whole_turns(turns: f32) -> f32 {
    turns - (turns + ROUNDER - ROUNDER)
}

/// Each thread takes one voxel, and loads one sample of each tile for the whole block.
#[kernel(max_threads = THREADS, min_blocks = 4)]
fn gather_tiles(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    positions: Global<f32>,
    mut image: Global<f32>,
) {
    // A 16-byte load fetches k and the weight's real part.
    let mut tile = shared!([[f32; 4]; THREADS]);
    let mut imaginary_weights = shared!([f32; THREADS]);
    let (samples, voxels) = (phi.len() / 2, image.len() / 2);
    let t = thread_idx().x;
    let voxel = block_idx().x * THREADS + t;

    // A thread without a voxel stays: it loads samples for the others, and they wait for it.
    let position = if voxel < voxels { load_position(positions, voxels, voxel) } else { [0.0; 3] };
    let (mut re, mut im) = (0.0, 0.0);
    for start in (0..samples).step_by(THREADS) {
        // A sample of weight 0 adds nothing, so the last group of samples may be a whole one.
        let Sample { k, weight } = if start + t < samples {
            Sample::load(k, phi, data, start + t)
        } else {
            Sample::default()
        };
        tile.store4((t, 0), [k[0], k[1], k[2], weight[0]]);
        imaginary_weights[t] = weight[1];
        // Nobody may read a sample before its owner has stored it.
        sync_threads();

        for group in 0..(samples - start).min(THREADS).div_ceil(UNROLL) {
            #[unroll]
            for i in 0..UNROLL {
                let s = group * UNROLL + i;
                let [kx, ky, kz, real] = tile.load4((s, 0));
                let angle = TAU * without_whole_turns(dot([kx, ky, kz], position));
                let term =
                    times([real, imaginary_weights[s]], [fast::cos(angle), fast::sin(angle)]);
                re += term[0];
                im += term[1];
            }
        }
        // Nobody may refill the tile while a slower thread still reads it.
        sync_threads();
    }
    if voxel < voxels {
        image[voxel] = re;
        image[voxels + voxel] = im;
    }
}

/// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels.
pub fn sum(scan: &Scan, positions: &DeviceSlice<f32>, image: &mut DeviceSlice<f32>) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    let launch = Launch::new((image.len() / 2).div_ceil(THREADS), THREADS);
    gather_tiles(launch, &scan.k, &scan.phi, &scan.data, positions, image)
}
