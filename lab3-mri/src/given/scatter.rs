//! The basic level's starter as the course ships it, for `bench` to compare your code with. It must be a copy,
//! since your work replaces the starter.

use std::f32::consts::TAU;

use warplab::prelude::*;

use super::problem::{Sample, Scan, dot, load_position, times};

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

/// The starter of the basic level.
pub fn scatter(
    scan: &Scan,
    positions: &DeviceSlice<f32>,
    image: &mut DeviceSlice<f32>,
) -> Result<()> {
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
