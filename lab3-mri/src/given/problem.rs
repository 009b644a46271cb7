//! What every exercise is given. Nothing here needs editing.
//!
//! Both sums of the lab have one form. For the voxel at `x` they are Σ w·e^{+2πi k·x} over the samples,
//! where Q has the weights w = |φ|² and FHd has w = conj(φ)·d.
//!
//! Vectors lie in planes: all first components, then all second ones. So `positions` holds every x, then
//! every y, then every z, and `image` holds every real part, then every imaginary part.

use warplab::prelude::*;

/// The samples of a scan, on the device.
pub struct Scan {
    /// Where each sample lies in k-space: three planes.
    pub k: DeviceBuffer<f32>,
    /// φ: two planes.
    pub phi: DeviceBuffer<f32>,
    /// d: two planes for FHd, and empty for Q.
    pub data: DeviceBuffer<f32>,
}

impl Scan {
    /// The number of samples.
    pub fn samples(&self) -> usize {
        self.k.len() / 3
    }
}

/// What one sample adds to the image.
#[device]
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// In turns for each unit of length.
    pub k: [f32; 3],
    /// The real and the imaginary part. For Q the second is 0.
    pub weight: [f32; 2],
}

#[device]
impl Sample {
    /// Sample `s` of a [`Scan`]: five loads from global memory for Q, and seven for FHd.
    pub fn load(k: Global<f32>, phi: Global<f32>, data: Global<f32>, s: usize) -> Self {
        let samples = phi.len() / 2;
        let (phi_re, phi_im) = (phi[s], phi[samples + s]);
        let weight = if data.is_empty() {
            [phi_re * phi_re + phi_im * phi_im, 0.0]
        } else {
            times([phi_re, -phi_im], [data[s], data[samples + s]])
        };
        Self { k: [k[s], k[samples + s], k[2 * samples + s]], weight }
    }
}

/// The position of one of the `voxels` voxels.
#[device]
pub fn load_position(positions: Global<f32>, voxels: usize, voxel: usize) -> [f32; 3] {
    [positions[voxel], positions[voxels + voxel], positions[2 * voxels + voxel]]
}

/// The scalar product.
#[device]
pub fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The product of two complex numbers.
#[device]
pub fn times(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]
}

/// Evenly spaced voxels. They are numbered along x first, then y, then z.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The voxels along x, y and z.
    pub shape: [usize; 3],
    /// The position of voxel 0.
    pub origin: [f32; 3],
    /// The distance between neighbours along x, y and z.
    pub spacing: [f32; 3],
}

#[device]
impl Grid {
    /// The number of voxels.
    pub fn voxels(&self) -> usize {
        self.shape[0] * self.shape[1] * self.shape[2]
    }

    /// The coordinate along `axis` at `index`, which may lie between two voxels.
    pub fn coordinate(&self, axis: usize, index: f32) -> f32 {
        index.mul_add(self.spacing[axis], self.origin[axis])
    }

    /// The position of a voxel.
    pub fn position(&self, voxel: usize) -> [f32; 3] {
        let line = voxel / self.shape[0];
        [
            self.coordinate(0, (voxel % self.shape[0]) as f32),
            self.coordinate(1, (line % self.shape[1]) as f32),
            self.coordinate(2, (line / self.shape[1]) as f32),
        ]
    }
}
