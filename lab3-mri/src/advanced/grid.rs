//! Q and FHd on a regular grid, as a matrix product.
//!
//! Your task: split the exponential into a factor for the voxel's x and one for its y and z, keep tiles of
//! both in shared memory, and multiply them as in Lab 2.1. `grid.position(voxel)` says where a voxel lies.

use std::f32::consts::TAU;

use warplab::prelude::*;

use crate::problem::{Grid, Sample, Scan, dot, times};

const THREADS: usize = 256;

/// `sum` launches a thread for each voxel. Change that as your kernel needs.
#[kernel]
fn gather_voxel(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    grid: Grid,
    mut image: Global<f32>,
) {
    todo!("write the kernel")
}

/// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels.
pub fn sum(scan: &Scan, grid: Grid, image: &mut DeviceSlice<f32>) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    let launch = Launch::new(grid.voxels().div_ceil(THREADS), THREADS);
    gather_voxel(launch, &scan.k, &scan.phi, &scan.data, grid, image)
}
