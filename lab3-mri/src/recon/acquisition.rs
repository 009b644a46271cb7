//! The samples to reconstruct from, and how BART's files hold them.

use std::path::Path;

use anyhow::{Result, ensure};
use rustfft::num_complex::Complex32;

use super::Shape;
use crate::formats::bart::Array;
use crate::input::MAX_SAMPLES;

pub const MAX_COILS: usize = 128;
const MAX_SIDE: usize = 2048;
const MAX_IMAGE_VOXELS: usize = 1 << 24;

/// A scan, and the image that is wanted of it.
pub struct Acquisition {
    pub shape: Shape,
    /// In cycles for each field of view.
    pub k: Vec<[f32; 3]>,
    /// Each coil's value at each sample.
    pub coils: Vec<Vec<Complex32>>,
}

/// Fails if the image is past the limits.
pub fn check_shape(shape @ [x, y, z]: Shape) -> Result<()> {
    ensure!(
        shape.iter().all(|extent| (1..=MAX_SIDE).contains(extent)) && x * y * z <= MAX_IMAGE_VOXELS,
        "an image has 1 to {MAX_SIDE} voxels along each axis and at most {MAX_IMAGE_VOXELS} in all, not {x}x{y}x{z}"
    );
    Ok(())
}

/// A trajectory and its data, whose headers agree.
pub struct BartScan {
    trajectory: Array,
    kspace: Array,
}

impl BartScan {
    pub fn open(trajectory: &Path, kspace: &Path) -> Result<Self> {
        let (trajectory, kspace) = (Array::open(trajectory)?, Array::open(kspace)?);
        let are_ones = |extents: &[usize]| extents.iter().all(|&extent| extent == 1);
        ensure!(
            trajectory.shape[0] == 3 && are_ones(&trajectory.shape[3..]),
            "a trajectory is [3, samples, spokes], and `--traj` is {}",
            trajectory.describe()
        );
        ensure!(
            kspace.shape[0] == 1 && are_ones(&kspace.shape[4..]),
            "k-space data are [1, samples, spokes, coils], and `--kspace` is {}",
            kspace.describe()
        );
        ensure!(
            trajectory.shape[1..3] == kspace.shape[1..3],
            "the trajectory is {} and the data are {}: their samples and spokes must agree",
            trajectory.describe(),
            kspace.describe()
        );
        let (samples, coils) = (kspace.shape[1] * kspace.shape[2], kspace.shape[3]);
        ensure!(
            samples <= MAX_SAMPLES && coils <= MAX_COILS,
            "there are {samples} samples from {coils} coils, and the limits are {MAX_SAMPLES} and {MAX_COILS}"
        );
        Ok(Self { trajectory, kspace })
    }

    pub fn samples(&self) -> usize {
        self.kspace.shape[1] * self.kspace.shape[2]
    }

    /// Without a `shape`, the image is as fine as the trajectory allows. Samples that are too fine for
    /// the image are left out, since they would alias. `admit` may refuse before the data are read.
    pub fn read(
        &self,
        shape: Option<Shape>,
        admit: impl FnOnce(usize, Shape) -> Result<()>,
    ) -> Result<Acquisition> {
        let components = self.trajectory.read()?;
        ensure!(
            components.iter().all(|component| component.im == 0.0),
            "the trajectory has imaginary parts; its rows must be kx, ky and kz, all real"
        );
        let all: Vec<[f32; 3]> = components.as_chunks().0.iter().map(|k| k.map(|k| k.re)).collect();
        let shape = shape.map_or_else(|| finest_shape(&all), Ok)?;
        check_shape(shape)?;

        let fits = |k: [f32; 3]| (0..3).all(|axis| 2.0 * k[axis].abs() <= shape[axis] as f32 + 1.0);
        let kept: Vec<_> = (0..all.len()).filter(|&s| fits(all[s])).collect();
        ensure!(!kept.is_empty(), "no sample is coarse enough for this image; raise `--size`");
        admit(kept.len(), shape)?;
        let data = self.kspace.read()?;
        let coils = data.chunks(all.len()).map(|coil| kept.iter().map(|&s| coil[s]).collect());
        Ok(Acquisition { shape, k: kept.iter().map(|&s| all[s]).collect(), coils: coils.collect() })
    }
}

fn finest_shape(k: &[[f32; 3]]) -> Result<Shape> {
    let reach = [0, 1, 2].map(|axis| k.iter().fold(0.0, |most, k| k[axis].abs().max(most)));
    ensure!(
        reach.iter().any(|&reach| reach > 1.0),
        "the trajectory stays within ±1, which resolves nothing; it must be in cycles per field of view"
    );
    Ok(reach.map(|reach| ((2.0 * reach.ceil()) as usize).max(1)))
}
