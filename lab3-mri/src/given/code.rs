//! The two forms of a function that computes the sums.

use warplab::prelude::*;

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
}
