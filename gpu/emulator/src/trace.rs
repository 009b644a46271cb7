//! What the host asked of the device, call by call. It is slow to gather, so only a run with
//! [`crate::Config::traces`] has it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::action::Action;
use crate::caller::Caller;
use crate::footprint::{Footprint, Touch};
use crate::queue::Clock;
use crate::site::Origin;
use crate::{Site, StreamId};

/// Each operation is compared with every earlier one, so later calls than these are left out.
const MAX_CALLS: usize = 1000;

/// The story of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The first thousand launches, copies, fills and waits, in the host's order.
    pub calls: Vec<Call>,
    /// Whether there were more.
    pub is_cut_short: bool,
    /// For each load from global memory: the bytes that it fetched although its block had them before.
    pub reloaded_bytes: BTreeMap<Site, u64>,
}

/// One driver call whose only result is whether it failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Such as "cuMemcpyHtoDAsync".
    pub name: String,
    /// The lines that led to it, the innermost first. Empty in a binary without line tables.
    pub stack: Vec<Site>,
    /// What it queued.
    pub job: Job,
    /// The positions of the earlier calls that wrote memory which this one read.
    pub reads_from: Vec<usize>,
    /// The positions of the calls whose work could run at the same time as this one's.
    pub overlaps: Vec<usize>,
}

/// What a [`Call`] gave the device to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Job {
    /// A launch.
    Kernel,
    /// A copy between host and device.
    Copy {
        /// Its length.
        bytes: usize,
        /// Its direction.
        to_device: bool,
        /// Whether the host's side is page-locked.
        is_pinned: bool,
    },
    /// A fill, a copy within the device, or no work at all.
    Other,
}

/// An operation that has run.
struct Retired {
    call: usize,
    stream: StreamId,
    clock: Clock,
    writes: Vec<Touch>,
}

/// Gathers [`Trace::calls`].
#[derive(Default)]
pub(crate) struct Tracer {
    /// Each with its stack, which is read only at the end.
    calls: Vec<(Call, Option<Origin>)>,
    /// The position of the call in progress, unless it is left out.
    current: Option<usize>,
    retired: Vec<Retired>,
}

impl Tracer {
    pub fn begin(&mut self, name: &str, caller: Option<Caller>) {
        self.current = Some(self.calls.len()).filter(|&position| position < MAX_CALLS);
        if self.current.is_some() {
            let call = Call {
                name: name.trim_end_matches("_v2").to_owned(),
                stack: caller.map(Site::from).into_iter().collect(),
                job: Job::Other,
                reads_from: Vec::new(),
                overlaps: Vec::new(),
            };
            // The stack has no lines of C++ to add.
            let is_cpp = caller.is_some_and(|caller| caller.spot().is_some());
            self.calls.push((call, (!is_cpp).then(Origin::from_stack)));
        }
    }

    pub fn current(&self) -> Option<usize> {
        self.current
    }

    pub fn describe(&mut self, job: Job) {
        if let Some(position) = self.current {
            self.calls[position].0.job = job;
        }
    }

    pub fn retire(&mut self, done: &Footprint) {
        let Some(position) = done.queued.call else { return };
        let reads = || done.touches.iter().filter(|touch| touch.action != Action::Write);
        for earlier in &self.retired {
            if reads().any(|read| earlier.writes.iter().any(|write| write.overlaps(read))) {
                self.calls[position].0.reads_from.push(earlier.call);
            }
            if !done.queued.clock.has_seen(earlier.stream, &earlier.clock) {
                self.calls[position].0.overlaps.push(earlier.call);
                self.calls[earlier.call].0.overlaps.push(position);
            }
        }
        let writes = done.touches.iter().filter(|touch| touch.action != Action::Read);
        self.retired.push(Retired {
            call: position,
            stream: done.queued.stream,
            clock: done.queued.clock.clone(),
            writes: writes.cloned().collect(),
        });
    }

    pub fn finish(self, trace: &mut Trace) {
        trace.is_cut_short = !self.calls.is_empty() && self.current.is_none();
        let with_stack = |(mut call, origin): (Call, Option<Origin>)| {
            call.stack.extend(origin.iter().flat_map(Origin::sites));
            call
        };
        trace.calls = self.calls.into_iter().map(with_stack).collect();
    }
}
