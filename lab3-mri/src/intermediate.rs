//! Q and FHd, with tiles of samples and the hardware's sine and cosine.
//!
//! Copy your answer to the basic level here. Then your task is, with the `accuracy` command after each step:
//!   1. Let the block load each sample once, into shared or constant memory.
//!   2. Use `fast::sin` and `fast::cos`.
//!   3. Take the whole turns off the angle first.
//!   4. Unroll the loop over a tile.

use std::f32::consts::TAU;

use warplab::prelude::*;

use crate::problem::{Sample, Scan, dot, load_position, times};

const THREADS: usize = 256;

/// `sum` launches a thread for each voxel. Change that as your kernel needs.
#[kernel]
fn gather_voxel(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    positions: Global<f32>,
    mut image: Global<f32>,
) {
    todo!("write the kernel")
}

/// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels.
pub fn sum(scan: &Scan, positions: &DeviceSlice<f32>, image: &mut DeviceSlice<f32>) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    let launch = Launch::new((image.len() / 2).div_ceil(THREADS), THREADS);
    gather_voxel(launch, &scan.k, &scan.phi, &scan.data, positions, image)
}
