//! Runs the queued work that the host has waited for.

use super::{Device, Work};
use crate::action::Action;
use crate::footprint::{Footprint, Touch};
use crate::kernel;
use crate::queue::Queued;
use crate::transfer::touch;
use crate::{Error, Finding, Kind};

impl Device {
    pub(super) fn run_awaited(&mut self) -> Result<(), Error> {
        while let Some((queued, work)) = self.queue.pop_awaited() {
            // After a fault a GPU drops its queue. Memory is still given back.
            if self.fault.is_some() && !matches!(work, Work::Free(_)) {
                continue;
            }
            let is_kernel = matches!(work, Work::Kernel(..));
            let uncounted_bytes = match &work {
                Work::Transfer { transfer, crosses_bus: true, .. } => transfer.len as u64,
                _ => 0,
            };
            match self.run(&queued, work) {
                Ok(touches) => {
                    self.retire(Footprint { queued, touches, is_kernel, uncounted_bytes })
                }
                Err(fault) => self.fault = Some(fault),
            }
            self.tell_observer();
        }
        let oldest = self.queue.oldest_pending();
        self.history.retain(|done| oldest.iter().any(|clock| !done.precedes(clock)));
        self.check()
    }

    fn run(&mut self, queued: &Queued, work: Work) -> Result<Vec<Touch>, Error> {
        match work {
            Work::Kernel(launch, front_end) => {
                kernel::run(launch, front_end, &self.config, &mut self.memory, &mut self.report)
            }
            Work::Transfer { transfer, promised, .. } => {
                if promised.is_some() && promised != transfer.source_digest(&mut self.memory) {
                    self.report.add_finding(overwritten_source(queued));
                }
                transfer.run(&mut self.memory)
            }
            Work::Free(address) => {
                let (allocation, _) = self.memory.span(address, 0)?;
                let all = touch(allocation, 0..allocation.len(), Action::Write);
                self.memory.free(address).map(|()| vec![all])
            }
        }
    }

    /// Compares an operation that has run with the earlier ones that it could have overlapped.
    pub(super) fn retire(&mut self, mut done: Footprint) {
        self.tracer.retire(&done);
        for earlier in &mut self.history {
            if earlier.precedes(&done.queued.clock) {
                continue;
            }
            let known = self.report.findings.iter().any(|finding| finding.kind == Kind::DataRace);
            if !known && let Some(race) = earlier.race_with(&done, &mut self.memory) {
                // A read that came too early is this race, and no fault of its own.
                self.report.findings.retain(|finding| finding.kind != Kind::UninitializedRead);
                self.report.add_finding(race);
            }
            if earlier.is_kernel != done.is_kernel {
                let copy = if done.is_kernel { earlier } else { &mut done };
                self.report.counters.overlapped_bytes += std::mem::take(&mut copy.uncounted_bytes);
            }
        }
        // Every other stream comes wholly before or after the default one.
        if done.queued.stream != crate::StreamId::DEFAULT {
            self.history.push(done);
        }
    }
}

fn overwritten_source(queued: &Queued) -> Finding {
    let copy = queued.operation();
    let message = format!("the host changed pinned memory while {} was pending", copy.description);
    Finding::new(Kind::MissingSync, message)
        .label(copy.site, "this only queues the copy; the memory is read later")
        .help("before refilling the buffer, wait for the stream, or for an event recorded after the copy")
}
