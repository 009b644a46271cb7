//! Q and FHd on a regular grid, as a matrix product.
//!
//! A *line* is the voxels that share y and z. Two voxels that lie a distance a to either side of their
//! line's centre c have the sums
//!
//! ```text
//! Σ P·(cos 2π·kx·a ± i·sin 2π·kx·a)      with P = w·e^{2πi k·c}
//! ```
//!
//! P depends on the line alone, and the cosine and sine on the distance alone. So four real sums of
//! products give both voxels: two multiply-adds for each pair, and hardly any trigonometry.
//!
//! A block owns 64 lines and 64 distances, and a thread 4 of each. Neither matrix is ever stored: the
//! block computes its tiles straight into shared memory.

use std::f32::consts::TAU;

use warplab::prelude::*;

use super::split::samples_per_block;
use super::trig::by_hardware;
use crate::problem::{Grid, Sample, Scan, dot, times};

/// The lines of a block, and its distances.
const TILE: usize = 64;
const THREADS: usize = 256;
/// The samples in a tile of factors. Each thread computes four factors of each sort.
const DEPTH: usize = 4 * THREADS / TILE;
const BLOCKS_PER_SM: usize = 2;

/// Adds a share of the samples to `image`.
#[kernel(max_threads = THREADS, min_blocks = BLOCKS_PER_SM)]
fn add_share(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    grid: Grid,
    mut image: Global<f32>,
    share: usize,
) {
    // The y and the z of each line, and each distance.
    let mut places = shared!([[f32; TILE]; 3]);
    // For each sample: 2πk, and from slot 4 on the weight.
    let mut batch = shared!([[f32; 8]; THREADS]);
    // Two stages, so that one is read while the other is filled. A row has TILE real parts, then TILE
    // imaginary ones.
    let mut line_factors = shared!([[[f32; 2 * TILE]; DEPTH]; 2]);
    let mut distance_factors = shared!([[[f32; 2 * TILE]; DEPTH]; 2]);

    let [width, height, _] = grid.shape;
    let tiles_across = width.div_ceil(2 * TILE);
    let (top, left) = (block_idx().x / tiles_across * TILE, block_idx().x % tiles_across * TILE);
    let middle = (width - 1) as f32 / 2.0;
    let centre = grid.coordinate(0, middle);

    let t = thread_idx().x;
    if t < TILE {
        places[(0, t)] = grid.coordinate(1, ((top + t) % height) as f32);
        places[(1, t)] = grid.coordinate(2, ((top + t) / height) as f32);
        places[(2, t)] = (middle - (left + t) as f32) * grid.spacing[0];
    }
    // Where in a tile the factors that this thread computes belong.
    let (own_depth, own_first) = (t / (TILE / 4), t % (TILE / 4) * 4);
    // Where its sums lie. The warps stand 4×2 in the block, and the lanes 4×8 in the warp.
    let (warp, lane) = (t / WARP_SIZE, t % WARP_SIZE);
    let (row, column) = (warp / 2 * 16 + lane / 8 * 4, warp % 2 * 32 + lane % 8 * 4);

    // Indexed by the part of P, the part of the distance's factor, the line and the distance.
    let mut sums = [[[[0.0; 4]; 4]; 2]; 2];
    let first = block_idx().y * share;
    let end = (first + share).min(phi.len() / 2);
    for start in (first..end).step_by(THREADS) {
        // A sample of weight 0 adds nothing.
        let sample =
            if start + t < end { Sample::load(k, phi, data, start + t) } else { Sample::default() };
        batch.store4((t, 0), [TAU * sample.k[0], TAU * sample.k[1], TAU * sample.k[2], 0.0]);
        batch.store_wide((t, 4), sample.weight);
        // Nobody may read a sample or a place before its owner has stored it.
        sync_threads();

        for step in 0..(end - start).min(THREADS).div_ceil(DEPTH) {
            let stage = step % 2;
            let [kx, ky, kz, _] = batch.load4((step * DEPTH + own_depth, 0));
            let weight = batch.load_wide((step * DEPTH + own_depth, 4));
            let (y, z) = (places.load4((0, own_first)), places.load4((1, own_first)));
            let distances = places.load4((2, own_first));

            let (mut of_lines, mut of_distances) = ([[0.0; 4]; 2], [[0.0; 4]; 2]);
            #[unroll]
            for i in 0..4 {
                let p = times(weight, by_hardware(dot([kx, ky, kz], [centre, y[i], z[i]])));
                let wave = by_hardware(kx * distances[i]);
                #[unroll]
                for part in 0..2 {
                    of_lines[part][i] = p[part];
                    of_distances[part][i] = wave[part];
                }
            }
            #[unroll]
            for part in 0..2 {
                let slot = (stage, own_depth, part * TILE + own_first);
                line_factors.store4(slot, of_lines[part]);
                distance_factors.store4(slot, of_distances[part]);
            }
            // Nobody may read this stage before it is full. And whoever passes here knows that all have
            // finished with the other stage and with these samples, which are refilled next.
            sync_threads();

            #[unroll]
            for depth in 0..DEPTH {
                let p = [
                    line_factors.load4((stage, depth, row)),
                    line_factors.load4((stage, depth, TILE + row)),
                ];
                let waves = [
                    distance_factors.load4((stage, depth, column)),
                    distance_factors.load4((stage, depth, TILE + column)),
                ];
                #[unroll]
                for i in 0..8 {
                    #[unroll]
                    for j in 0..8 {
                        sums[i / 4][j / 4][i % 4][j % 4] += p[i / 4][i % 4] * waves[j / 4][j % 4];
                    }
                }
            }
        }
    }

    let [[re_cos, re_sin], [im_cos, im_sin]] = sums;
    #[unroll]
    for i in 0..4 {
        #[unroll]
        for j in 0..4 {
            let even = [re_cos[i][j], im_cos[i][j]];
            let odd = [-im_sin[i][j], re_sin[i][j]];
            add_to_mirrored_voxels(image, grid, top + row + i, left + column + j, even, odd);
        }
    }
}

/// Adds `even - odd` to voxel `x` of a line, and `even + odd` to its mirror image, if `x` is in the
/// line's first half.
#[device]
fn add_to_mirrored_voxels(
    mut image: Global<f32>,
    grid: Grid,
    line: usize,
    x: usize,
    even: [f32; 2],
    odd: [f32; 2],
) {
    let [width, height, depth] = grid.shape;
    if line < height * depth && 2 * x < width {
        let mirrored = width - 1 - x;
        #[unroll]
        for part in 0..2 {
            let start = part * grid.voxels() + line * width;
            image.atomic_add(start + x, even[part] - odd[part]);
            // The middle voxel of an odd line is its own mirror image.
            if mirrored != x {
                image.atomic_add(start + mirrored, even[part] + odd[part]);
            }
        }
    }
}

/// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels.
pub fn sum(scan: &Scan, grid: Grid, image: &mut DeviceSlice<f32>) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    image.set_8(0)?;
    if scan.samples() == 0 {
        return Ok(());
    }
    let [width, height, depth] = grid.shape;
    let tiles = width.div_ceil(2 * TILE) * (height * depth).div_ceil(TILE);
    let share = samples_per_block(scan.samples(), tiles, BLOCKS_PER_SM)?;
    let launch = Launch::new((tiles, scan.samples().div_ceil(share)), THREADS);
    add_share(launch, &scan.k, &scan.phi, &scan.data, grid, image, share)
}
