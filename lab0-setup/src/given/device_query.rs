//! What `device-query` returns.

use serde::Serialize;

/// What a program needs to know of a device to size its launches.
#[derive(Serialize)]
pub struct Properties {
    pub name: String,
    /// Major and minor.
    pub compute_capability: (usize, usize),
    pub sm_count: usize,
    pub warp_size: usize,
    pub memory_bytes: usize,
    /// Without opting in to more.
    pub shared_bytes_per_block: usize,
    /// The most that a block may have.
    pub threads_per_block: usize,
    /// The most warps that all SMs together hold at one time.
    pub resident_warps: usize,
}
