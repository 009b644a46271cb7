//! The rungs of the ladder, and the kernel of those that lie between two levels' solutions.

use std::f32::consts::TAU;

use warplab::prelude::*;

use super::advanced::{grid, points};
use super::basic;
use super::intermediate::{self, without_whole_turns};
use crate::given::code::Code;
use crate::given::problem::{Sample, Scan, dot, load_position, times};
use crate::given::scatter::scatter;

/// Each rung adds one idea to the one before.
pub const RUNGS: [(&str, Code); 10] = [
    ("scatter", Code::Points(scatter)),
    ("gather", Code::Points(basic::sum)),
    ("shared tiles", Code::Points(tiled::<LIBRARY>)),
    ("hardware sine", Code::Points(tiled::<HARDWARE>)),
    ("range reduction", Code::Points(tiled::<REDUCED>)),
    ("unrolling", Code::Points(intermediate::sum)),
    (
        "four voxels a thread",
        Code::Points(|scan, x, image| points::sum_with::<0>(scan, x, image, 0)),
    ),
    (
        "split samples",
        Code::Points(|scan, x, image| points::sum_with::<0>(scan, x, image, points::BLOCKS_PER_SM)),
    ),
    ("polynomials", Code::Points(points::sum)),
    ("grid product", Code::Grid(grid::sum)),
];

const THREADS: usize = 256;

// Where the sine and the cosine come from.
const LIBRARY: u8 = 0;
const HARDWARE: u8 = 1;
const REDUCED: u8 = 2;

/// The intermediate solution, with a plain inner loop.
#[kernel(instances(<LIBRARY>, <HARDWARE>, <REDUCED>))]
fn gather_tiles<const SINE: u8>(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    positions: Global<f32>,
    mut image: Global<f32>,
) {
    let mut tile = shared!([[f32; 4]; THREADS]);
    let mut imaginary_weights = shared!([f32; THREADS]);
    let (samples, voxels) = (phi.len() / 2, image.len() / 2);
    let t = thread_idx().x;
    let voxel = block_idx().x * THREADS + t;

    let position = if voxel < voxels { load_position(positions, voxels, voxel) } else { [0.0; 3] };
    let (mut re, mut im) = (0.0, 0.0);
    for start in (0..samples).step_by(THREADS) {
        if start + t < samples {
            let Sample { k, weight } = Sample::load(k, phi, data, start + t);
            tile.store4((t, 0), [k[0], k[1], k[2], weight[0]]);
            imaginary_weights[t] = weight[1];
        }
        // Nobody may read a sample before its owner has stored it.
        sync_threads();

        for s in 0..(samples - start).min(THREADS) {
            let [kx, ky, kz, real] = tile.load4((s, 0));
            let turns = dot([kx, ky, kz], position);
            let angle = TAU * if SINE == REDUCED { without_whole_turns(turns) } else { turns };
            let wave = match SINE {
                LIBRARY => [angle.cos(), angle.sin()],
                _ => [fast::cos(angle), fast::sin(angle)],
            };
            let term = times([real, imaginary_weights[s]], wave);
            re += term[0];
            im += term[1];
        }
        // Nobody may refill the tile while a slower thread still reads it.
        sync_threads();
    }
    if voxel < voxels {
        image[voxel] = re;
        image[voxels + voxel] = im;
    }
}

fn tiled<const SINE: u8>(
    scan: &Scan,
    positions: &DeviceSlice<f32>,
    image: &mut DeviceSlice<f32>,
) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    let launch = Launch::new((image.len() / 2).div_ceil(THREADS), THREADS);
    gather_tiles::<SINE>(launch, &scan.k, &scan.phi, &scan.data, positions, image)
}
