//! The mesh: the regular cells of k-space onto which the samples are spread.

use warplab::prelude::*;

use crate::given::fft;

/// The cells of a bin along x and along y. Along z it has one.
pub const BIN: usize = 8;

/// Cells that are numbered along x first, then y, then z. Each axis wraps round.
///
/// A cell is two neighbouring `f32`s: its real and its imaginary part.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mesh {
    /// The cells along x, y and z. Each is a multiple of [`BIN`], except that a flat mesh has one along y.
    pub shape: [usize; 3],
}

#[device]
impl Mesh {
    /// Whether it is for a flat image. Samples are then spread along x and z alone.
    pub fn is_flat(&self) -> bool {
        self.shape[1] == 1
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.shape[0] * self.shape[1] * self.shape[2]
    }

    /// An index along `axis` that may be past the end, by less than the axis's length, brought back.
    pub fn wrap(&self, axis: usize, index: usize) -> usize {
        if index < self.shape[axis] { index } else { index - self.shape[axis] }
    }

    /// Where a cell's real part is.
    pub fn index(&self, cell: [usize; 3]) -> usize {
        2 * ((cell[2] * self.shape[1] + cell[1]) * self.shape[0] + cell[0])
    }

    /// The number of bins in a plane of one z.
    pub fn bins_in_plane(&self) -> usize {
        self.shape[0] / BIN * self.shape[1].div_ceil(BIN)
    }

    /// The bin that holds a cell. Bins too are numbered along x first.
    pub fn bin(&self, cell: [usize; 3]) -> usize {
        cell[2] * self.bins_in_plane() + cell[1] / BIN * (self.shape[0] / BIN) + cell[0] / BIN
    }
}

impl Mesh {
    /// The mesh for voxels of this shape: at least 1.5 times as long along each axis, as the bell needs.
    pub fn around(voxels: [usize; 3]) -> Self {
        let [x, y, z] = voxels.map(|extent| fft::next_length((3 * extent).div_ceil(2)));
        Self { shape: [x, if voxels[1] == 1 { 1 } else { y }, z] }
    }

    /// Which of a grid's axes become the mesh's x, y and z. An axis of one voxel can move without changing
    /// the voxels' order, and becomes y. So only that axis is ever flat.
    pub fn axes(grid_shape: [usize; 3]) -> [usize; 3] {
        match grid_shape {
            [_, 1, _] => [0, 1, 2],
            [_, _, 1] => [0, 2, 1],
            [1, _, _] => [1, 0, 2],
            _ => [0, 1, 2],
        }
    }
}
