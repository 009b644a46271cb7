//! Other programs on this machine.

use std::env;
use std::path::PathBuf;

pub use warplab_system::toolkit::program as find;

/// The compiler that cargo uses.
pub fn rustc() -> PathBuf {
    env::var_os("RUSTC").map_or("rustc".into(), PathBuf::from)
}

/// Such as "1.95.0".
pub fn rust_version() -> Option<String> {
    warplab_build::rust_version(&rustc())
}
