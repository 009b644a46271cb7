//! Replaces the crate that `cust`'s build script uses to find the CUDA toolkit.

/// Links nothing: `warplab-driver` defines the entry points that `cust` imports.
pub fn include_cuda() {}
