//! CUDA C++ in place of an exercise's Rust, in the emulator or on a GPU.
//!
//! A file of kernels leaves the host code as it is. Each launch of a kernel of the Rust file goes to the
//! `extern "C" __global__` function of the same name, once its parameters are known to agree. A file with
//! [`host`] code replaces the Rust file altogether.

pub mod host;
mod misfit;
mod program;
mod replaced;
mod source;

pub use misfit::take_misfit;
pub use program::Program;
pub use replaced::{Replacement, install, mute, replace};
pub(crate) use replaced::{StandIn, constant, stand_in};
pub use source::{Options, Refusal, Source, Target};
pub use warplab_compilers::NO_NVRTC;
pub use warplab_cpp::{
    MAX_BYTES, Parameter, Part, Passing, Signature, TODO, in_cpp, is_number, type_of,
};

/// Where NVRTC was found, if it was.
pub fn location() -> Option<std::path::PathBuf> {
    warplab_system::libraries::NVRTC.location()
}
