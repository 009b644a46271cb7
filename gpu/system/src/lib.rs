//! The NVIDIA cards and software that this machine has.
//!
//! All of it is looked for at run time. This crate needs neither `cust` nor the emulator, so a program
//! that only asks links neither.

pub mod clang;
pub mod driver;
mod gpu;
mod killed;
pub mod libraries;
pub mod toolkit;

pub use driver::{NoGpu, probe};
pub use gpu::{Gpu, usable_gpu};
pub use killed::{Killed, reports_a_kill, was_killed};
