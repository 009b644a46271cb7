//! One run of one case, and what was wrong with it.

use lab_schema::report::Limit;
use lab_task::compare::Map;
use lab_task::{Answer, Case, Timing};
use warplab::emulator::{Finding, Kind, Report, Site};

/// Where a case runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the emulator.
    Emulator,
    /// On the GPU, with bounds checks.
    CheckedGpu,
    /// On the GPU, in the build that is timed.
    FastGpu,
    /// On the GPU, many times.
    TimedGpu {
        /// Whether the peer is timed too.
        with_peer: bool,
    },
}

/// One run of one case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// What ran.
    pub case: Case,
    /// Where.
    pub place: Place,
    /// The C++ file whose kernels ran, if any did.
    pub cuda: Option<String>,
    /// What was wrong.
    pub findings: Vec<Finding>,
    /// Whether it reached a `todo!()`, and which.
    pub todo: Option<Option<Site>>,
    /// What the emulator saw.
    pub report: Report,
    /// What the code returned, if it did.
    pub answer: Option<Answer>,
    /// What the host code and the kernels printed.
    pub printed: String,
    /// Where the output is wrong.
    pub map: Option<Map>,
    /// Its time, in [`Place::TimedGpu`].
    pub timing: Option<Timing>,
    /// Whether its worker was stopped for holding too much memory.
    pub(super) is_out_of_memory: bool,
}

impl Trial {
    /// Whether it was right, and free of faults.
    pub fn passed(&self) -> bool {
        self.findings.is_empty() && self.todo.is_none()
    }

    /// The limit at which it was stopped, if it was.
    pub fn stopped_by(&self) -> Option<Limit> {
        let time = self.has(Kind::Timeout).then_some(Limit::Time);
        time.or(self.is_out_of_memory.then_some(Limit::Memory))
    }

    pub(super) fn has(&self, kind: Kind) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind)
    }
}
