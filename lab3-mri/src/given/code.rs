//! The forms of a function that computes the sums.

use warplab::prelude::*;

use super::nufft::{Plan, Spread};
use super::problem::{Grid, Scan};

/// `fn(scan, positions, image)`.
pub type AtPoints = fn(&Scan, &DeviceSlice<f32>, &mut DeviceSlice<f32>) -> Result<()>;
/// `fn(scan, grid, image)`.
pub type OnGrid = fn(&Scan, Grid, &mut DeviceSlice<f32>) -> Result<()>;

/// A function that computes Q and FHd.
#[derive(Clone, Copy)]
pub enum Code {
    Points(AtPoints),
    Grid(OnGrid),
    /// The one step of a non-uniform FFT that is not given.
    Nufft(Spread),
}

impl Code {
    /// The image of a scan on a grid with at least one voxel, whatever the code's form.
    ///
    /// It waits before it frees anything, since the code may have queued work on streams of its own.
    pub fn image(self, scan: &Scan, grid: Grid) -> Result<DeviceBuffer<f32>> {
        let mut image = common::poisoned(2 * grid.voxels())?;
        match self {
            Self::Points(sum) => {
                let plane = |axis| (0..grid.voxels()).map(move |voxel| grid.position(voxel)[axis]);
                let positions: Vec<_> = (0..3).flat_map(plane).collect();
                let positions = DeviceBuffer::from_slice(&positions)?;
                sum(scan, &positions, &mut image)?;
                synchronize()?;
            }
            Self::Grid(sum) => {
                sum(scan, grid, &mut image)?;
                synchronize()?;
            }
            Self::Nufft(spread) => {
                let mut plan = Plan::new(scan.samples(), grid)?;
                plan.sum(scan, spread, &mut image)?;
                synchronize()?;
            }
        }
        Ok(image)
    }
}
