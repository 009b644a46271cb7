//! Q and FHd at any positions, at the hardware's limit.
//!
//! Copy your intermediate answer here. Then your task is:
//!   1. Give each thread several voxels, so that a loaded sample serves them all.
//!   2. Split the samples across blocks, so that a small image still fills the card.
//!   3. Compute some of the sines and cosines with polynomials.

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
