//! What several exercises ask for.

use common::matmul::multiply_adds;
use common::{Size, Target};
use warplab::emulator::{Counters, Report};

pub const GLOBAL_LOADS: &str = "values loaded from global memory per multiply-add";
pub const WAVEFRONTS: &str = "wavefronts of shared loads per 1,024 multiply-adds";
const TENSOR_WORK: &str = "tensor multiply-adds per multiply-add";

pub const LARGE_TILES: Target =
    Target::at_most(GLOBAL_LOADS, 0.02, global_loads, "let a block own at least 128×128 of C");

pub const NO_CONFLICTS: Target = Target::at_most(
    "bank conflicts",
    0.0,
    |report, _| product(report).bank_conflicts() as f64,
    "`--report` draws each access on the banks; pad the tile, or place the lanes otherwise",
);

pub const ON_TENSOR_CORES: Target =
    Target::at_least(TENSOR_WORK, 1.0, tensor_work, "multiply the parts on tensor cores");

pub const THREE_PRODUCTS: Target = Target::at_most(
    TENSOR_WORK,
    3.0,
    tensor_work,
    "three products are enough: that of the two low parts is too small to matter",
);

/// The counts of the kernel that multiplies, without those of a pre-pass: it reads the most.
pub fn product(report: &Report) -> Counters {
    let kernels = report.kernels.iter().map(|kernel| kernel.counters);
    let bytes_read = |counters: &Counters| (counters.global_loads + counters.shared_loads).bytes;
    kernels.max_by_key(bytes_read).unwrap_or_default()
}

pub fn global_loads(report: &Report, size: &Size) -> f64 {
    values(product(report).global_loads.bytes) / multiply_adds(size)
}

pub fn wavefronts(report: &Report, size: &Size) -> f64 {
    1024.0 * product(report).shared_loads.cost as f64 / multiply_adds(size)
}

fn tensor_work(report: &Report, size: &Size) -> f64 {
    report.counters.tensor_multiply_adds as f64 / multiply_adds(size)
}

/// A 16-byte access counts as four.
pub fn values(bytes: u64) -> f64 {
    bytes as f64 / size_of::<f32>() as f64
}
