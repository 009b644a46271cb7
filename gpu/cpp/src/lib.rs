//! What a CUDA C++ file must look like to stand in for Rust kernels.
//!
//! `warplab` holds a file to this, and `cargo lab` writes starters from it.

mod signature;

pub use signature::{PROBE, Parameter, Passing, Signature, Slot, is_number, type_of};

/// The line that stands for `todo!()` in a starter.
pub const TODO: &str = "#error TODO";
/// The size of the longest file.
pub const MAX_BYTES: u64 = 256 << 10;
