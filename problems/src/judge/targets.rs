//! What the goals of several problems share.

use common::speed::{self, line_with_most};
use common::{Size, Target, cause};
use warplab::emulator::Report;
use warplab::emulator::limits::{SECTOR_BYTES, SM_COUNT};
use warplab::estimate::{Estimate, Unit};

/// The name of the target that bounds [`bytes_moved`].
pub const MOVED: &str = "bytes moved for each that must be";

/// Blocks count by their share of the work. So neither a wide launch that only clears a little, nor blocks that
/// return at once, make up for one block that does the rest.
pub const FILLS_THE_DEVICE: Target = Target::at_least(
    "busy blocks per SM in the kernel that loads most",
    0.75,
    |report, _| {
        let busiest = report.kernels.iter().max_by_key(|kernel| kernel.counters.global_loads.bytes);
        busiest.map_or(0.0, |kernel| kernel.spread.blocks_at_work()) / SM_COUNT as f64
    },
    "one block keeps only one SM busy; divide the input evenly among many",
)
.because(cause::launch);

/// The bound on the time of a problem that memory should limit.
pub const fn near_a_copy(ms: f64) -> Target {
    speed::within_ms(
        ms,
        "only device memory should limit this; spend few instructions and shared accesses on each value, and keep many loads under way on every SM",
    )
}

/// The bound on quotients and remainders. `measure` divides [`divisions`] by the work.
pub const fn few_divisions(
    name: &'static str,
    most: f64,
    measure: fn(&Estimate, &Size) -> f64,
) -> Target {
    Target::estimated_at_most(
        name,
        most,
        measure,
        "`/` and `%` by a number that is no constant take dozens of instructions; multiply by constants that the host works out",
    )
    .because_estimated(|estimate, _| line_with_most(estimate, &[Unit::Division], "divisions"))
}

/// Those of single threads.
pub fn divisions(estimate: &Estimate) -> f64 {
    speed::lanes(estimate, &[Unit::Division])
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

/// The threads of each block must share its work, and not leave it to a few.
pub const SHARES_THE_WORK: Target = Target::at_least(
    "busy threads",
    250.0,
    |report, _| report.spread().parallelism(),
    "a launch lasts as long as its busiest thread; share that thread's work with the others",
)
.because(cause::busiest_thread);
