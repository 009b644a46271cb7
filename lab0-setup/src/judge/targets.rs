//! What several exercises ask for, in the emulator's counters.

use common::{Goal, Size, Target};
use warplab::emulator::Report;
use warplab::emulator::limits::SECTOR_BYTES;

use super::sizes::elements;

pub const THREAD_EACH: Target = Target::at_least(
    "threads for each element",
    1.0,
    |report, size| per_element(report.counters.threads, size),
    "launch a thread for each element, in place of a loop",
);

/// Blocks that do not start on a sector's edge waste a little. A lone thread wastes 7 floats of 8.
pub const COALESCED: Target = Target::at_most(
    "bytes that memory moved for each byte used",
    1.25,
    |report, _| {
        let traffic = report.counters.global_loads + report.counters.global_stores;
        (traffic.cost * SECTOR_BYTES as u64) as f64 / traffic.bytes as f64
    },
    "fill whole warps, and let neighbouring threads, by `thread_idx().x`, take neighbouring elements",
);

pub fn thread_for_each_element() -> Goal {
    [THREAD_EACH, COALESCED].into()
}

pub fn copied_bytes(report: &Report) -> u64 {
    report.counters.bytes_to_device + report.counters.bytes_to_host
}

pub fn per_element(count: u64, size: &Size) -> f64 {
    count as f64 / elements(size)
}
