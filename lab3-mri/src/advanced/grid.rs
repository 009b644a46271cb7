//! Q and FHd on a regular grid, as a matrix product.
//!
//! This code is right already, but it treats the grid as any other list of positions. Your task: split
//! the exponential into a factor for the voxel's x and one for its y and z, keep tiles of both in shared
//! memory, and multiply them as in Lab 2.1.

use std::f32::consts::TAU;

use warplab::prelude::*;

use crate::problem::{Grid, Sample, Scan, dot, times};

const THREADS: usize = 256;

/// Each thread takes one voxel, and sums the terms of all samples in registers.
#[kernel]
fn gather_voxel(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    grid: Grid,
    mut image: Global<f32>,
) {
    let voxel = block_idx().x * THREADS + thread_idx().x;
    if voxel < grid.voxels() {
        let position = grid.position(voxel);
        let (mut re, mut im) = (0.0, 0.0);
        for s in 0..phi.len() / 2 {
            let sample = Sample::load(k, phi, data, s);
            let angle = TAU * dot(sample.k, position);
            let term = times(sample.weight, [angle.cos(), angle.sin()]);
            re += term[0];
            im += term[1];
        }
        image[voxel] = re;
        image[grid.voxels() + voxel] = im;
    }
}

/// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels.
pub fn sum(scan: &Scan, grid: Grid, image: &mut DeviceSlice<f32>) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    let launch = Launch::new(grid.voxels().div_ceil(THREADS), THREADS);
    gather_voxel(launch, &scan.k, &scan.phi, &scan.data, grid, image)
}
