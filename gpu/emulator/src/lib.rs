//! A GPU on the CPU that says what is wrong with a kernel, and where.
//!
//! Host code talks to the [`Device`], through the driver layer. Kernels talk to [`thread`], through
//! the device API. What the emulator saw comes back as a [`Report`].

mod bits;
mod config;
mod counters;
mod device;
mod error;
mod footprint;
mod kernel;
mod memory;
mod panic;
mod progress;
mod queue;
mod report;
mod site;
pub mod tensor;
mod trace;
mod transfer;

pub use config::{Config, Waits};
pub use counters::{Counters, Traffic};
pub use device::{Device, device};
pub use error::{Error, ErrorCode};
pub use kernel::{BufferArg, Launch, Shape, thread};
pub use memory::MemoryKind;
pub use panic::{Panic, catch_panic};
pub use progress::{Progress, progress};
pub use queue::{EventId, StreamId};
pub use report::{
    AccessPattern, BufferUse, KernelReport, LineCounters, MemorySpace, Operation, Report,
};
pub use trace::{Call, Job, Trace};
pub use warplab_findings::{Finding, Kind, Label, Site, limits};
