//! What `#[kernel]`, `#[device]` and `#[constant]` mean.
//!
//! `warplab-macros` expands them for the emulator and `warplab-build` for the GPU. Both go through
//! this crate, so that the two cannot read a kernel differently.

mod constant;
mod data;
mod device;
mod handover;
mod kernel;
mod mark;
mod options;
mod rewrite;

pub use constant::Constant;
pub use device::expand_device;
pub use handover::{GpuError, Handover};
pub use kernel::{Kernel, Parameter};
pub use mark::take_mark;
pub use options::{Arch, Options};

/// What device code is being compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The host, where the emulator follows each thread.
    Emulator,
    /// PTX.
    Gpu,
}
