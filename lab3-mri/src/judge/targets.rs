//! What several exercises ask for, in the emulator's counters.

use common::{Size, Target};
use warplab::emulator::{Report, Traffic};

use super::sizes::{pairs, voxels};

/// Loads, stores and atomic operations.
pub fn global_values_per_pair(report: &Report, size: &Size) -> f64 {
    let counters = &report.counters;
    values(counters.global_loads + counters.global_stores + counters.global_atomics) / pairs(size)
}

/// Loads from shared and from constant memory.
pub fn on_chip_values_per_pair(report: &Report, size: &Size) -> f64 {
    values(report.counters.shared_loads + report.counters.constant_loads) / pairs(size)
}

pub fn global_accesses() -> Target {
    Target::at_most(
        "values moved to or from global memory per pair",
        0.25,
        global_values_per_pair,
        "let a block fetch each sample once, into shared or constant memory, and keep its sums in registers",
    )
}

pub fn on_chip_loads(most: f64, advice: &'static str) -> Target {
    let name = "values loaded from shared or constant memory per pair";
    Target::at_most(name, most, on_chip_values_per_pair, advice)
}

/// It counts the largest kernel alone, so that a pass over the samples beforehand adds nothing.
pub fn threads_per_voxel(advice: &'static str) -> Target {
    let measure = |report: &Report, size: &Size| {
        let loads = |counters: &warplab::emulator::Counters| {
            (counters.global_loads + counters.shared_loads + counters.constant_loads).bytes
        };
        let busiest = report.kernels.iter().map(|kernel| kernel.counters).max_by_key(loads);
        busiest.map_or(0.0, |counters| (counters.threads / counters.launches) as f64) / voxels(size)
    };
    Target::at_least("threads in a launch per voxel", 1.0, measure, advice)
}

/// A 16-byte access counts as four.
pub fn values(traffic: Traffic) -> f64 {
    traffic.bytes as f64 / size_of::<f32>() as f64
}
