//! The answers on a system where nvcc's host code cannot be loaded.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use libloading::Library;
use warplab_emulator::Finding;

const ONLY_ON_LINUX: &str = "host code in C++ runs on Linux and in WSL2, and not on this system";

pub fn require_system() -> Result<()> {
    bail!(ONLY_ON_LINUX)
}

pub fn answers(_name: &str) -> bool {
    false
}

pub const SYSTEM_CALLS: &[&str] = &[];
pub const SHIM_ENDING: &str = "shim.so";

/// Fails on this system.
///
/// # Safety
///
/// It does nothing.
pub unsafe fn load(_library: &Path) -> Result<&'static Library> {
    bail!(ONLY_ON_LINUX)
}

/// Fails on this system.
///
/// # Safety
///
/// It does nothing.
pub unsafe fn run_main(_library: &Path, _sources: &[PathBuf]) -> Result<Infallible> {
    bail!(ONLY_ON_LINUX)
}

/// No C++ has run, so there is nothing to warn of.
pub fn end_run() -> Vec<Finding> {
    Vec::new()
}

/// No C++ has run, so no call has failed.
pub fn take_reason() -> Option<(u32, String)> {
    None
}

/// No C++ runs, so none crashes.
pub fn on_crash(_listener: fn(Vec<Finding>)) {}
