//! The lines about memory.

use indicatif::HumanBytes;
use warplab::emulator::Counters;

use super::evidence::Evidence;
use super::words::counted;
use super::{Mark, State};
use crate::render::figure;

/// More plain copies than this belong in fewer, larger ones. Chunks on streams are many by design.
const MOST_PLAIN_COPIES: usize = 16;
/// Of the fewest sectors. Rows that start between two sectors cost a quarter more.
const MOST_SECTORS: f64 = 1.5;
/// A block that loads each value this often should keep it.
const REUSE: f64 = 2.0;

pub fn few_transfers(evidence: &Evidence<'_>) -> Mark {
    let copies = evidence.own_copies();
    if copies.is_empty() {
        return Mark::new(State::NotApplicable, "the code copies nothing between host and device");
    }
    let is_few = copies.iter().filter(|copy| !copy.is_async).count() <= MOST_PLAIN_COPIES;
    let mut measurement = format!(
        "{}: {} up for {} of input, {} down for {} of output",
        counted(copies.len(), "copy", "copies"),
        HumanBytes(evidence.bytes_copied(true) as u64),
        HumanBytes(evidence.cost.input_bytes as u64),
        HumanBytes(evidence.bytes_copied(false) as u64),
        HumanBytes(evidence.cost.output_bytes as u64),
    );
    let is_lean = evidence.copies_only_once(true) && evidence.copies_only_once(false);
    if !is_lean {
        measurement += "; some of that need not move";
    }
    Mark::met_if(is_few && is_lean, measurement)
}

pub fn coalesced(evidence: &Evidence<'_>) -> Mark {
    let global = |counters: &Counters| counters.global_loads + counters.global_stores;
    let traffic = global(&evidence.report.counters);
    if traffic.requests == 0 {
        return Mark::new(State::NotApplicable, "no kernel loads or stores global memory");
    }
    let ratio = traffic.cost as f64 / traffic.least_cost as f64;
    let mut measurement =
        format!("{}× the fewest sectors (at most {MOST_SECTORS}×)", figure(ratio));
    let lines = evidence.report.kernels.iter().flat_map(|kernel| &kernel.lines);
    let worst = lines.max_by_key(|line| global(&line.counters).excess());
    if let Some(line) = worst.filter(|_| ratio > MOST_SECTORS) {
        measurement += &format!("; most are wasted at {}:{}", line.file, line.line);
    }
    Mark::met_if(ratio <= MOST_SECTORS, measurement)
}

pub fn reuse_is_shared(evidence: &Evidence<'_>) -> Mark {
    let (report, reloads) = (&evidence.report, &evidence.report.trace.reloaded_bytes);
    let loaded = report.counters.global_loads.bytes;
    let distinct = loaded.saturating_sub(reloads.values().sum());
    let times = loaded as f64 / distinct.max(1) as f64;
    let measurement = format!("a block loads each value from global memory {}×", figure(times));
    let keeps_data = report.kernels.iter().any(|kernel| kernel.shared_bytes > 0)
        || report.counters.constant_loads.requests > 0;
    match reloads.iter().max_by_key(|(_, bytes)| **bytes).filter(|_| times >= REUSE) {
        Some((site, _)) => Mark::new(State::Missed, format!("{measurement}, mostly at {site}")),
        None if keeps_data => Mark::new(State::Met, format!("{measurement} (under {REUSE}×)")),
        None => Mark::new(State::NotApplicable, "no block has much to reuse"),
    }
}

pub fn pinned(evidence: &Evidence<'_>) -> Mark {
    let mut copies = evidence.own_copies();
    copies.retain(|copy| copy.is_async);
    if copies.is_empty() {
        return Mark::new(State::NotApplicable, "the code makes no asynchronous copy");
    }
    let pinned = copies.iter().filter(|copy| copy.is_pinned).count();
    let measurement = format!("pinned in {pinned} of {}", counted(copies.len(), "copy", "copies"));
    match copies.iter().find(|copy| !copy.is_pinned) {
        Some(copy) => Mark::new(State::Missed, format!("{measurement}; not at {}", copy.site)),
        None => Mark::new(State::Met, measurement),
    }
}
