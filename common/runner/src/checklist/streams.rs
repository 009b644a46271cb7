//! The line about streams: which launches and copies could have run side by side, and which did.

use std::collections::BTreeSet;

use warplab::emulator::Job;

use super::evidence::{Evidence, OwnCall};
use super::{Mark, State};

/// A smaller copy is over before a stream could hide it.
const FEWEST_BYTES: usize = 256;

pub fn overlapped(evidence: &Evidence<'_>) -> Mark {
    let needs = dependencies(evidence);
    let is_work = |own: &OwnCall<'_>| match own.call.job {
        Job::Kernel => true,
        Job::Copy { bytes, .. } => bytes >= FEWEST_BYTES,
        Job::Other => false,
    };
    let work: Vec<_> = evidence.own_calls().filter(is_work).collect();

    let (mut independent, mut overlapping, mut queued_behind) = (0, 0, None);
    for (count, later) in work.iter().enumerate() {
        // Two copies share the bus, so one of a pair must be a kernel.
        let is_partner = |earlier: &&OwnCall<'_>| {
            [earlier.call.job, later.call.job].contains(&Job::Kernel)
                && !needs[later.position].contains(&earlier.position)
        };
        let Some(nearest) = work[..count].iter().rfind(is_partner) else { continue };
        independent += 1;
        if later.call.overlaps.is_empty() {
            queued_behind.get_or_insert((later.site, nearest.site));
        } else {
            overlapping += 1;
        }
    }
    if independent == 0 {
        return Mark::new(State::NotApplicable, "each step needs the one before it");
    }
    // A pipeline's first and last steps have nothing beside them.
    let is_met = 2 * overlapping >= independent;
    let mut measurement = format!("{overlapping} of {independent} independent steps can overlap");
    if let Some((later, earlier)) = queued_behind.filter(|_| !is_met) {
        let awaited = if earlier.line == later.line {
            "its previous call".to_owned()
        } else {
            format!("line {}", earlier.line)
        };
        measurement += &format!("; {later} waits for {awaited} without needing it");
    }
    Mark::met_if(is_met, measurement)
}

/// For each call, the earlier ones whose results reach it, however indirectly.
fn dependencies(evidence: &Evidence<'_>) -> Vec<BTreeSet<usize>> {
    // What passes through the host cannot be followed. So a launch may need any earlier download, and
    // so may an upload, unless all uploads together are just the input.
    let uploads_are_input = evidence.copies_only_once(true);
    let (mut needs, mut known_to_host) = (Vec::<BTreeSet<usize>>::new(), BTreeSet::new());
    for (position, call) in evidence.report.trace.calls.iter().enumerate() {
        let is_input = uploads_are_input && matches!(call.job, Job::Copy { to_device: true, .. });
        let mut needed = if is_input { BTreeSet::new() } else { known_to_host.clone() };
        for &source in call.reads_from.iter().filter(|&&source| source < position) {
            needed.insert(source);
            needed.extend(&needs[source]);
        }
        if matches!(call.job, Job::Copy { to_device: false, .. }) {
            known_to_host.insert(position);
            known_to_host.extend(&needed);
        }
        needs.push(needed);
    }
    needs
}
