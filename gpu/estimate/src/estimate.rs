//! An estimated time, and its cause.

use serde::{Deserialize, Serialize};
use warplab_findings::Site;

use crate::card::Card;
use crate::counts::Pipe;
use crate::work::Work;

/// What limits a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Bound {
    /// The rate at which an SM starts instructions of any sort.
    Issue,
    /// The `f32` units.
    F32,
    /// The `f64` units.
    F64,
    /// The integer units.
    Integer,
    /// The routines that divide.
    Division,
    /// The special function units.
    Special,
    /// The tensor cores.
    Tensor,
    /// Wavefronts of shared memory, and shuffles.
    SharedMemory,
    /// Requests to global memory, on their way through the L1 cache.
    L1,
    /// Arrays that are not in registers.
    LocalMemory,
    /// The constant cache.
    ConstantMemory,
    /// The bandwidth of the L2 cache.
    L2,
    /// The bandwidth of device memory.
    DeviceMemory,
    /// Atomics that queue.
    Atomics,
    /// Too few warps have work to fill each other's waits.
    Latency,
    /// Blocks that wait for each other.
    Chain,
    /// The time that it takes to start a kernel, or its blocks.
    Launches,
    /// The bus between host and device.
    Copies,
}

impl Bound {
    /// What follows "bound by".
    pub fn name(self) -> &'static str {
        match self {
            Self::Issue => "instruction issue",
            Self::F32 => "f32 arithmetic",
            Self::F64 => "f64 arithmetic",
            Self::Integer => "integer arithmetic",
            Self::Division => "division",
            Self::Special => "special functions",
            Self::Tensor => "tensor cores",
            Self::SharedMemory => "shared memory",
            Self::L1 => "the L1 cache",
            Self::LocalMemory => "local memory",
            Self::ConstantMemory => "constant memory",
            Self::L2 => "the L2 cache",
            Self::DeviceMemory => "device memory",
            Self::Atomics => "atomics",
            Self::Latency => "latency",
            Self::Chain => "blocks that wait for each other",
            Self::Launches => "launch overhead",
            Self::Copies => "copies over the bus",
        }
    }
}

/// Why an estimate is rougher than most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Doubt {
    /// A block of the sample did not come to its end, so the time is a lower bound.
    Unfinished,
    /// The kernel steers by data that the sample of an earlier one has left out.
    MissingData,
    /// Such data decide how long its loops run, or whether they do. So it may have any amount of work more.
    HiddenWork,
}

impl Doubt {
    pub(crate) fn graver(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let by_gravity = [Self::Unfinished, Self::HiddenWork, Self::MissingData];
        by_gravity.into_iter().find(|&doubt| [one, other].contains(&Some(doubt)))
    }
}

/// One kernel, summed over its launches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelEstimate {
    /// The kernel's name.
    pub name: String,
    /// How often it was launched.
    pub launches: usize,
    /// The time of those launches together.
    pub ms: f64,
    /// The time that each limit would take alone, from the longest down.
    pub bounds: Vec<(Bound, f64)>,
    /// The line that has most to do with the first of those.
    pub site: Option<Site>,
    /// The line of its first launch.
    #[serde(default)]
    pub launched_at: Option<Site>,
    /// The share of an SM's threads that can be resident.
    pub occupancy: f64,
    /// What it does.
    pub work: Work,
    /// Set if the time is rougher than most.
    pub doubt: Option<Doubt>,
}

impl KernelEstimate {
    /// What limits it.
    pub fn bound_by(&self) -> Bound {
        self.bounds.first().map_or(Bound::Launches, |(bound, _)| *bound)
    }
}

/// The time that some work would take on a card. It is never a measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The name of the card.
    pub device: String,
    /// All the work on the device that is timed.
    pub ms: f64,
    /// What limits most of that.
    pub bound_by: Bound,
    /// The line that has most to do with it.
    pub site: Option<Site>,
    /// In the order of their first launches.
    pub kernels: Vec<KernelEstimate>,
}

impl Estimate {
    /// The card that it is for.
    pub fn card(&self) -> &'static Card {
        Card::named(&self.device).unwrap_or(&Card::H100)
    }

    /// The kernel that takes longest.
    pub fn longest_kernel(&self) -> Option<&KernelEstimate> {
        self.kernels.iter().max_by(|a, b| a.ms.total_cmp(&b.ms))
    }

    /// The gravest doubt about any of its kernels.
    pub fn doubt(&self) -> Option<Doubt> {
        self.kernels.iter().fold(None, |all, kernel| Doubt::graver(all, kernel.doubt))
    }

    /// The work of all kernels together.
    pub fn work(&self) -> Work {
        let mut all = Work::default();
        self.kernels.iter().for_each(|kernel| all.add(&kernel.work));
        all
    }

    /// Why it takes as long as it does, in words that fit [`Self::site`].
    pub fn cause(&self) -> String {
        let bound = self.bound_by.name();
        let Some(KernelEstimate { name, work, launches, .. }) =
            self.longest_kernel().filter(|kernel| kernel.bound_by() == self.bound_by)
        else {
            return format!("it is bound by {bound}");
        };
        let for_each_launch = |count: f64| (count / *launches as f64).round();
        let detail = match self.bound_by {
            Bound::LocalMemory if work.local_bytes == 0 => {
                ": it needs more registers than it may have".to_owned()
            }
            Bound::LocalMemory => {
                format!(
                    ": each thread keeps {} bytes there, and not in registers",
                    work.local_bytes
                )
            }
            Bound::F64 => ", with the conversions to and from it".to_owned(),
            Bound::SharedMemory if work.counts.has_many_conflicts() => format!(
                ": bank conflicts make {:.0}% of its wavefronts",
                100.0 * work.counts.bank_conflicts / work.counts.demand(Pipe::Shared)
            ),
            Bound::L1 | Bound::L2 if work.counts.is_scattered() => format!(
                ": coalescing would save {:.0}% of its sectors",
                100.0 * work.counts.wasted_sectors / work.counts.sectors
            ),
            Bound::Chain => format!(", {} in a row", for_each_launch(work.longest_chain)),
            Bound::Atomics => {
                format!(", of which {} queue on one address", for_each_launch(work.queued_atomics))
            }
            Bound::Latency => format!(
                ": {} warps have work, with {:.0} active lanes on average",
                for_each_launch(work.working_warps),
                work.counts.total().lanes_per_instruction()
            ),
            _ => String::new(),
        };
        format!("`{name}` is bound by {bound}{detail}")
    }
}
