//! Where a thread is in its launch.

use crate::backend;

/// An index or an extent along three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "dim3", alias = "uint3")]
pub struct Dim3 {
    /// The axis along which neighbouring threads share a warp.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

impl Dim3 {
    #[inline(always)]
    fn of([x, y, z]: [usize; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(usize, usize)> for Dim3 {
    fn from((x, y): (usize, usize)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self { x, y, z }
    }
}

/// The thread's index in its block.
#[doc(alias = "threadIdx")]
#[inline(always)]
#[track_caller]
pub fn thread_idx() -> Dim3 {
    Dim3::of(backend::thread_idx())
}

/// The block's index in the grid.
#[doc(alias = "blockIdx")]
#[inline(always)]
#[track_caller]
pub fn block_idx() -> Dim3 {
    Dim3::of(backend::block_idx())
}

/// The threads in a block.
#[doc(alias = "blockDim")]
#[inline(always)]
#[track_caller]
pub fn block_dim() -> Dim3 {
    Dim3::of(backend::block_dim())
}

/// The blocks in the grid.
#[doc(alias = "gridDim")]
#[inline(always)]
#[track_caller]
pub fn grid_dim() -> Dim3 {
    Dim3::of(backend::grid_dim())
}

/// The thread's position in its warp, from 0 to 31.
#[doc(alias = "laneid")]
#[inline(always)]
#[track_caller]
pub fn lane_id() -> usize {
    backend::lane_id()
}
