//! What a CUDA C++ file must look like to stand in for an exercise's Rust.
//!
//! `warplab` holds a file to this, and `cargo lab` writes outlines from it.

mod advice;
pub mod probe;
mod signature;

pub use advice::{Part, in_cpp};
pub use signature::{Parameter, Passing, Signature, Slot, is_number, type_of};

/// The line that stands for `todo!()` in a starter.
pub const TODO: &str = "#error TODO";
/// The size of the longest file.
pub const MAX_BYTES: u64 = 256 << 10;
/// A file has its host code within an `#ifdef` of this macro.
pub const HOST: &str = "WARPLAB_HOST";
/// The name and the text of the header that such host code includes.
pub const HOST_HEADER: (&str, &str) = ("warplab.cuh", include_str!("../include/warplab.cuh"));
/// The same for the headers with Hopper's instructions, which any kernel may include.
pub const HOPPER_HEADERS: [(&str, &str); 2] = [
    ("warplab_hopper.cuh", include_str!("../include/warplab_hopper.cuh")),
    ("warplab_tma.cuh", include_str!("../include/warplab_tma.cuh")),
];

/// The line at which the host code in `text` starts, counted from 1, if it has any.
pub fn line_of_host_code(text: &str) -> Option<usize> {
    let opens = |line: &str| line.split_whitespace().take(2).eq(["#ifdef", HOST]);
    Some(text.lines().position(opens)? + 1)
}
