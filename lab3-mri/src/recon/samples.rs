//! The samples in the form that the exercises take: k in turns for each voxel, φ = √W, and d times φ.

use warplab::prelude::*;

use super::Shape;
use super::vectors::{for_each, own_element};
use crate::given::problem::Scan;

#[kernel]
fn rescale(
    cycles: Global<f32>,
    weights: Global<f32>,
    shape: [usize; 3],
    mut k: Global<f32>,
    mut phi: Global<f32>,
) {
    let (s, samples) = (own_element(), weights.len());
    if s < samples {
        #[unroll]
        for axis in 0..3 {
            k[axis * samples + s] = cycles[3 * s + axis] / shape[axis] as f32;
        }
        (phi[s], phi[samples + s]) = (weights[s].sqrt(), 0.0);
    }
}

/// The scan for Q. `cycles` has three values for each sample, in cycles for each field of view.
pub fn for_q(cycles: &DeviceSlice<f32>, weights: &DeviceSlice<f32>, shape: Shape) -> Result<Scan> {
    let (mut k, mut phi) = (common::poisoned(cycles.len())?, common::poisoned(2 * weights.len())?);
    rescale(for_each(weights.len()), cycles, weights, shape, &mut k, &mut phi)?;
    Ok(Scan { k, phi, data: DeviceBuffer::from_slice(&[])? })
}

#[kernel]
fn weigh(coil: Global<f32>, phi: Global<f32>, mut data: Global<f32>) {
    let (s, samples) = (own_element(), phi.len() / 2);
    if s < samples {
        let [re, im] = coil.load_wide(2 * s);
        (data[s], data[samples + s]) = (re * phi[s], im * phi[s]);
    }
}

/// Makes it the scan for a coil's FHd. `coil` has the two parts of each sample.
pub fn set_coil(scan: &mut Scan, coil: &DeviceSlice<f32>) -> Result<()> {
    scan.data = common::poisoned(coil.len())?;
    weigh(for_each(scan.samples()), coil, &scan.phi, &mut scan.data)
}
