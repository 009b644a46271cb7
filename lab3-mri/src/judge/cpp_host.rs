//! The sums of a C++ file with host code.

use common::cpp::{Struct, call};
use warplab::prelude::DeviceSlice;

use crate::given::code::{AtPoints, OnGrid};
use crate::given::problem::Scan;

pub const AT_POINTS: AtPoints = |scan, positions, image| {
    let ((k, phi, data), samples) = (planes(scan), scan.samples());
    call!(sum(k, phi, data, samples, positions, voxels = positions.len() / 3, image))
};

pub const ON_GRID: OnGrid = |scan, grid, image| {
    let ((k, phi, data), samples) = (planes(scan), scan.samples());
    call!(sum(k, phi, data, samples, grid = Struct(grid), image))
};

type Planes = DeviceSlice<f32>;

/// For Q, C++ gets a null pointer in place of the data.
fn planes(Scan { k, phi, data }: &Scan) -> (&Planes, &Planes, Option<&Planes>) {
    (k, phi, Some(&**data).filter(|data| !data.is_empty()))
}
