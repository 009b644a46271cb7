//! Compiles kernels in CUDA C++: to PTX for the emulator, and to machine code for a GPU.
//!
//! NVRTC does both. Where it is missing, as on macOS, a clang with the NVPTX target makes the PTX,
//! with this crate's headers in place of NVIDIA's. Neither compiler needs a GPU.

pub mod abilities;
mod clang;
mod compiler;
mod ir;
mod messages;
mod nvrtc;
mod unit;

pub use compiler::{CHOICE, Compiler, NO_COMPILER, ptx};
pub use messages::{Message, Rejection};
pub use nvrtc::{Cubin, NO_NVRTC, cubin};
pub use unit::{Detail, Outcome, Unit};
