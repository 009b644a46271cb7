//! What the goals of several problems share.

use common::{Size, Target};
use warplab::emulator::limits::{SECTOR_BYTES, SM_COUNT};
use warplab::emulator::{KernelReport, Report};

/// The name of the target that bounds [`bytes_moved`].
pub const MOVED: &str = "bytes moved for each that must be";

/// A wide launch that only clears or copies a little must not make up for one block that does the work.
pub const FILLS_THE_DEVICE: Target = Target::at_least(
    "blocks per SM in the kernel that loads most",
    1.0,
    |report, _| {
        let busiest = report.kernels.iter().max_by_key(|kernel| kernel.counters.global_loads.bytes);
        busiest.map_or(0.0, blocks_in_a_launch) / SM_COUNT as f64
    },
    "one block keeps only one SM busy; divide the input among many",
);

/// A report has only the first grid of each kernel, and a recursive scan starts with its smallest. The mean
/// of all its grids counts if that is more.
fn blocks_in_a_launch(kernel: &KernelReport) -> f64 {
    let mean = kernel.counters.blocks as f64 / kernel.counters.launches as f64;
    mean.max(kernel.grid.count() as f64)
}

/// What global loads and stores cost, in whole sectors.
pub fn bytes_moved(report: &Report) -> f64 {
    let traffic = report.counters.global_loads + report.counters.global_stores;
    traffic.cost as f64 * SECTOR_BYTES as f64
}

/// The target that nothing but the output comes back. `extra_bytes` measures the rest.
pub const fn stays_on_the_device(extra_bytes: fn(&Report, &Size) -> f64) -> Target {
    Target::at_most(
        "bytes that your code copied to the host",
        0.0,
        extra_bytes,
        "a copy makes the device wait for the host; leave that work to a kernel",
    )
}

/// The bytes that were copied to the host, beyond an output of this many 32-bit words.
pub fn copied_beyond(report: &Report, words: usize) -> f64 {
    report.counters.bytes_to_host as f64 - (words * size_of::<u32>()) as f64
}
