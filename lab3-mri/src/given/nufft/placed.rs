//! A sample's place on the mesh.

use std::f32::consts::TAU;

use warplab::prelude::*;

use super::bell::BEFORE;
use super::mesh::Mesh;
use crate::given::problem::{Grid, times};

/// The `u32`s of a [`Placed`] in memory. They fill one sector.
pub const WORDS: usize = 8;

/// A sample that is ready to be spread.
#[device]
#[derive(Clone, Copy)]
pub struct Placed {
    /// The first cell that it reaches along x, y and z.
    pub first: [usize; 3],
    /// For `bell::heights`, along each axis.
    pub offset: [f32; 3],
    /// The real and the imaginary part.
    pub weight: [f32; 2],
}

#[device]
impl Placed {
    /// Sample `s` of a list: two loads of 16 bytes.
    pub fn load(list: Global<u32>, s: usize) -> Self {
        let ([x, y, z, re], [dx, dy, dz, im]) = (list.load4(WORDS * s), list.load4(WORDS * s + 4));
        Self {
            first: [x as usize, y as usize, z as usize],
            offset: [f32::from_bits(dx), f32::from_bits(dy), f32::from_bits(dz)],
            weight: [f32::from_bits(re), f32::from_bits(im)],
        }
    }

    /// The two halves that [`Self::load`] reads.
    pub fn halves(self) -> [[u32; 4]; 2] {
        let Self { first: [x, y, z], offset: [dx, dy, dz], weight: [re, im] } = self;
        [
            [x as u32, y as u32, z as u32, re.to_bits()],
            [dx.to_bits(), dy.to_bits(), dz.to_bits(), im.to_bits()],
        ]
    }
}

/// How the samples for a grid lie on its mesh. The arrays follow the mesh's axes.
///
/// It computes in `f64`. In `f32`, a place among 400 cells would be off by more than the bell is.
#[device]
#[derive(Clone, Copy)]
pub struct Placement {
    pub mesh: Mesh,
    /// The plane of k for each axis.
    axes: [usize; 3],
    /// The distance between voxels.
    spacing: [f64; 3],
    /// The position of voxel n/2, which becomes the transform's frequency 0.
    centre: [f64; 3],
}

impl Placement {
    pub fn new(grid: Grid) -> Self {
        let axes = Mesh::axes(grid.shape);
        let spacing = |axis: usize| f64::from(grid.spacing[axis]);
        let centre =
            |axis| f64::from(grid.origin[axis]) + (grid.shape[axis] / 2) as f64 * spacing(axis);
        Self {
            mesh: Mesh::around(axes.map(|axis| grid.shape[axis])),
            axes,
            spacing: axes.map(spacing),
            centre: axes.map(centre),
        }
    }
}

#[device]
impl Placement {
    /// Sample `s` of a scan's `k`, with this weight.
    pub fn place(&self, k: Global<f32>, s: usize, weight: [f32; 2]) -> Placed {
        let (mut first, mut offset, mut turns_at_centre) = ([0; 3], [0.0; 3], 0.0);
        #[unroll]
        for axis in 0..3 {
            let k = f64::from(k[self.axes[axis] * (k.len() / 3) + s]);
            turns_at_centre += k * self.centre[axis];

            // The mesh is one turn long: whole turns from a voxel to the next change nothing.
            let (turns, len) = (k * self.spacing[axis], self.mesh.shape[axis] as u32);
            let place = (turns - turns.floor()) * f64::from(len);
            offset[axis] = (place - place.floor()) as f32;
            if len > 1 {
                first[axis] = self.mesh.wrap(axis, (place as u32 + len - BEFORE as u32) as usize);
            }
        }
        let angle = TAU * (turns_at_centre - turns_at_centre.round_ties_even()) as f32;
        Placed { first, offset, weight: times(weight, [fast::cos(angle), fast::sin(angle)]) }
    }
}
