//! The lines about blocks and warps.

use std::ops::RangeInclusive;

use warplab::WARP_SIZE;
use warplab::emulator::{Counters, Traffic};
use warplab::timing::KernelProfile;

use super::evidence::Evidence;
use super::words::NO_KERNEL;
use super::{Mark, State};
use crate::check::Outcome;
use crate::render::figure;

const THREADS: RangeInclusive<usize> = 128..=256;
/// A kernel with a smaller share of all threads only tidies up, and may have any shape.
const MINOR_SHARE: f64 = 0.1;
const FEWEST_LANES: f64 = 24.0;
const LEAST_OCCUPANCY: f64 = 0.5;

/// Why neither the size of a block nor the occupancy is a choice, if that is so.
fn has_no_grid(evidence: &Evidence<'_>) -> Option<Mark> {
    let Counters { launches, blocks, .. } = evidence.report.counters;
    let why = if launches == 0 { NO_KERNEL } else { "every launch is of a single block" };
    (launches == blocks).then(|| Mark::new(State::NotApplicable, why))
}

pub fn block_size(evidence: &Evidence<'_>) -> Mark {
    if let Some(mark) = has_no_grid(evidence) {
        return mark;
    }
    let report = &evidence.report;
    let major = report.kernels.iter().filter(|kernel| {
        kernel.counters.threads as f64 >= MINOR_SHARE * report.counters.threads as f64
    });
    let sizes: Vec<_> = major.map(|kernel| (&kernel.name, kernel.block.count())).collect();
    let words: Vec<_> = sizes.iter().map(|(name, size)| format!("{size} in `{name}`")).collect();
    Mark::met_if(sizes.iter().all(|(_, size)| THREADS.contains(size)), words.join(", "))
}

/// The instructions in which the emulator sees a warp's lanes: accesses, and warp operations.
fn instructions(counters: &Counters) -> Traffic {
    let requests = counters.warp_operations;
    let whole_warps =
        Traffic { requests, lanes: requests * WARP_SIZE as u64, ..Traffic::default() };
    counters.traffic().into_iter().fold(whole_warps, |sum, (.., traffic)| sum + traffic)
}

pub fn little_divergence(evidence: &Evidence<'_>) -> Mark {
    let all = instructions(&evidence.report.counters);
    let Counters { launches, threads, .. } = evidence.report.counters;
    if all.requests == 0 || threads == launches {
        return Mark::new(State::NotApplicable, "no two threads touch memory");
    }
    let lanes = all.lanes_per_request();
    let mut measurement =
        format!("{} of {WARP_SIZE} lanes are active (at least {FEWEST_LANES})", figure(lanes));
    let idle_lanes = |traffic: Traffic| traffic.requests * WARP_SIZE as u64 - traffic.lanes;
    let lines = evidence.report.kernels.iter().flat_map(|kernel| &kernel.lines);
    let worst = lines.max_by_key(|line| idle_lanes(instructions(&line.counters)));
    if let Some(line) = worst.filter(|_| lanes < FEWEST_LANES) {
        measurement += &format!("; most are idle at {}:{}", line.file, line.line);
    }
    Mark::met_if(lanes >= FEWEST_LANES, measurement)
}

pub fn occupancy(outcome: &Outcome<'_>, evidence: Option<&Evidence<'_>>) -> Mark {
    evidence.and_then(has_no_grid).unwrap_or_else(|| {
        match outcome.gpu.as_ref().map(|gpu| &gpu.timed) {
            None => Mark::new(State::Unknown, "it takes a timed run, which only a GPU can make"),
            Some(None) => {
                Mark::new(State::Unknown, "it is measured in a timed run, and there was none")
            }
            Some(Some((_, timing))) => occupancy_of(&timing.kernels),
        }
    })
}

/// The mark for the occupancy of the kernel that took longest.
pub fn occupancy_of(kernels: &[KernelProfile]) -> Mark {
    let Some(kernel) = kernels.iter().max_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds))
    else {
        return Mark::new(State::NotApplicable, NO_KERNEL);
    };
    let measurement = format!(
        "{:.0}% for `{}` (at least {:.0}%), with {} registers and {} bytes of shared memory",
        100.0 * kernel.occupancy,
        kernel.name,
        100.0 * LEAST_OCCUPANCY,
        kernel.registers,
        kernel.shared_bytes
    );
    Mark::met_if(kernel.occupancy >= LEAST_OCCUPANCY, measurement)
}
