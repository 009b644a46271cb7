//! Where the voxels of an image lie.

use crate::given::problem::Grid;

/// The voxels along x, y and z. A 2-D image has one along z.
pub type Shape = [usize; 3];

/// The index along each axis of a voxel.
pub fn indices(shape: Shape, voxel: usize) -> [usize; 3] {
    [voxel % shape[0], voxel / shape[0] % shape[1], voxel / (shape[0] * shape[1])]
}

/// The voxels of an image. Lengths are in voxels, so every position is exact; voxel n/2 lies at 0.
pub fn image_grid(shape: Shape) -> Grid {
    Grid { shape, origin: shape.map(|extent| -((extent / 2) as f32)), spacing: [1.0; 3] }
}
