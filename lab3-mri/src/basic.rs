//! Q and FHd, with one thread for each voxel.
//!
//! This code is right already, but it *scatters*: all threads add to every voxel, so each term costs two
//! atomic operations. Your task: turn it into a *gather*. Give each thread one voxel, let it sum all
//! samples in two local variables, and store them once.

use std::f32::consts::TAU;

use warplab::prelude::*;

use crate::problem::{Sample, Scan, dot, load_position, times};

const THREADS: usize = 256;

/// Each thread takes one sample, and adds its term to every voxel.
#[kernel]
fn scatter_sample(
    k: Global<f32>,
    phi: Global<f32>,
    data: Global<f32>,
    positions: Global<f32>,
    mut image: Global<f32>,
) {
    let (samples, voxels) = (phi.len() / 2, image.len() / 2);
    let s = block_idx().x * THREADS + thread_idx().x;
    if s < samples {
        let sample = Sample::load(k, phi, data, s);
        for voxel in 0..voxels {
            let angle = TAU * dot(sample.k, load_position(positions, voxels, voxel));
            let term = times(sample.weight, [angle.cos(), angle.sin()]);
            image.atomic_add(voxel, term[0]);
            image.atomic_add(voxels + voxel, term[1]);
        }
    }
}

/// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels.
pub fn sum(scan: &Scan, positions: &DeviceSlice<f32>, image: &mut DeviceSlice<f32>) -> Result<()> {
    if image.is_empty() {
        return Ok(());
    }
    image.set_8(0)?;
    if scan.samples() == 0 {
        return Ok(());
    }
    let launch = Launch::new(scan.samples().div_ceil(THREADS), THREADS);
    scatter_sample(launch, &scan.k, &scan.phi, &scan.data, positions, image)
}
