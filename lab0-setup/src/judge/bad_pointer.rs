//! Judges a kernel's fault: when it comes back, and what it leaves behind.

use common::compare::Mismatch;
use common::cpp::{Source, Status, call};
use common::{Answer, Case, Cost, Judge, Size, Sizes, Task, Values};
use serde::{Deserialize, Serialize};
use warplab::emulator::{ErrorCode, Finding, Kind};
use warplab::prelude::*;

use super::packing::{pack, unpack};
use super::reply::Reply;
use super::sizes::untimed_sizes;
use crate::given::bad_pointer::Aftermath;

pub fn judge(provoke: fn() -> Aftermath, can_go_on: fn() -> bool) -> Judge {
    Judge::new(BadPointer { provoke, can_go_on })
}

pub fn in_cpp(_: &Source) -> Judge {
    // A call that returns no `cudaError_t` fails only for its signature, which is reported as a compile error.
    judge(
        || {
            let mut statuses = [Status::SUCCESS; 3];
            let [launch, wait, allocation] = &mut statuses;
            let _ = call!(provoke(launch, wait, allocation) -> ());
            Aftermath {
                launch: statuses[0].into_result("cudaLaunchKernel"),
                wait: statuses[1].into_result("cudaDeviceSynchronize"),
                allocation: statuses[2].into_result("cudaMalloc"),
            }
        },
        || call!(can_go_on() -> bool).unwrap_or_default(),
    )
}

pub struct BadPointer {
    pub provoke: fn() -> Aftermath,
    pub can_go_on: fn() -> bool,
}

#[derive(Serialize, Deserialize)]
struct Observed {
    launch: Reply,
    wait: Reply,
    allocation: Reply,
    goes_on_when_out_of_memory: bool,
    goes_on_after_the_fault: bool,
}

impl Task for BadPointer {
    fn sizes(&self) -> Sizes {
        untimed_sizes("faults", 1..=1, &[1])
    }

    fn provokes_an_error(&self) -> bool {
        true
    }

    fn cost(&self, _: &Size) -> Cost {
        Cost::default()
    }

    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    /// An index past the end of a good buffer is another fault, which a GPU may never notice.
    fn expects(&self, finding: &Finding) -> bool {
        let in_rust_or_cpp = ["does not point into device memory", "` follows "];
        finding.kind == Kind::OutOfBounds
            && in_rust_or_cpp.iter().any(|words| finding.message.contains(words))
    }

    fn ruins_context(&self) -> bool {
        true
    }

    fn is_about_printing(&self) -> bool {
        true
    }

    fn run(&self, _: &Case) -> Result<Answer> {
        // No device has a petabyte, and asking for one does no harm.
        let refused = DeviceBuffer::<u8>::zeroed(1 << 50).map_err(Error::from);
        Reply::noted("asking for a petabyte", refused.err());
        let goes_on_when_out_of_memory = (self.can_go_on)();

        let Aftermath { launch, wait, allocation } = (self.provoke)();
        pack(&Observed {
            launch: Reply::noted("your launch", launch.err()),
            wait: Reply::noted("your wait", wait.err()),
            allocation: Reply::noted("your allocation", allocation.err()),
            goes_on_when_out_of_memory,
            goes_on_after_the_fault: (self.can_go_on)(),
        })
    }

    fn judge(&self, _: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        const ASK: &str = "make a call that can fail only if a kernel has faulted";
        let observed: Observed = unpack(answer)?;
        // With `CUDA_LAUNCH_BLOCKING=1` a launch waits, and so returns the fault itself.
        let (message, help) = if !observed.launch.is_success()
            && !is_fault(&observed.launch, "cuLaunch")
        {
            ("the launch was refused, so no kernel ran", "launch a grid that the driver accepts")
        } else if !is_fault(&observed.wait, "cu") {
            (
                "`wait` does not hold a kernel's fault",
                "give the slice a length above 0, let the kernel write to it, and then `synchronize()`",
            )
        } else if !is_fault(&observed.allocation, "cuMem") {
            (
                "`allocation` does not hold an allocation's error",
                "after the wait, allocate at least one element",
            )
        } else if !observed.goes_on_when_out_of_memory {
            ("`can_go_on` gives up after an allocation that was merely too large", ASK)
        } else if observed.goes_on_after_the_fault {
            ("`can_go_on` is true after a kernel's fault", ASK)
        } else {
            return Ok(None);
        };
        Ok(Some(Mismatch::new(message).with_help(help)))
    }
}

/// Under `compute-sanitizer` the same fault comes back as a failed launch.
fn is_fault(reply: &Reply, call: &str) -> bool {
    reply.is(call, ErrorCode::IllegalAddress) || reply.is(call, ErrorCode::LaunchFailed)
}
