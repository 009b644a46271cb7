//! What can be counted of an experiment.

use warplab::emulator::Report;
use warplab::timing::KernelProfile;

/// A column of an experiment's table: its heading, and where its numbers come from.
pub enum Counter {
    /// From the emulator's report.
    Emulated(&'static str, fn(&Report) -> f64),
    /// A count of the emulator's, divided by the number of outputs.
    PerOutput(&'static str, fn(&Report) -> u64),
    /// From the PTX of the kernel with this name. There is none without `rust-src`.
    Compiled(&'static str, fn(&str) -> Option<f64>),
    /// From a GPU's driver, which describes each kernel that ran.
    Driver(&'static str, fn(&[KernelProfile]) -> f64),
}

impl Counter {
    /// The registers of each thread.
    pub const REGISTERS: Self = Self::Driver("registers", |kernels| kernels[0].registers as f64);
    /// The copies between host and device.
    pub const COPIES: Self = Self::Emulated("copies", |report| report.counters.copies as f64);

    /// The column's heading.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Emulated(name, _)
            | Self::PerOutput(name, _)
            | Self::Compiled(name, _)
            | Self::Driver(name, _) => name,
        }
    }

    /// Its value, if a run in the emulator tells it.
    pub(crate) fn in_emulator(&self, report: &Report, outputs: usize) -> Option<f64> {
        match self {
            Self::Emulated(_, read) => Some(read(report)),
            Self::PerOutput(_, read) => Some(read(report) as f64 / outputs as f64),
            Self::Compiled(_, read) => read(&report.kernels.first()?.name),
            Self::Driver(..) => None,
        }
    }

    /// Its value, if a run on a GPU tells it.
    pub(crate) fn on_gpu(&self, kernels: &[KernelProfile]) -> Option<f64> {
        match self {
            Self::Driver(_, read) if !kernels.is_empty() => Some(read(kernels)),
            _ => None,
        }
    }
}
