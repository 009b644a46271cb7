//! The CUDA runtime API on the emulator, for host code in C++. `docs/cuda-programs.md` is its manual.
//!
//! A [`Build`] makes a shared library of the user's files, and links it to a small shim in place of NVIDIA's
//! runtime. [`load`] brings both into this process, and binds the library's `cuda*` calls to this crate. So the
//! runtime is part of an ordinary Rust program, which is all that `cargo install` can install.

pub mod fatbin;

mod build;
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
mod elsewhere;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;
mod rejection;

pub use build::Build;
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
use elsewhere as system;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use linux as system;
pub use rejection::CompileError;
pub use system::{end_run, load, on_crash, run_main, take_reason};
