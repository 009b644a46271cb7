//! What `hello` asks about the order of threads.

use serde::{Deserialize, Serialize};

/// What a program may rely on, on every GPU and in every run.
#[derive(Serialize, Deserialize)]
pub struct Promises {
    /// Block 0 prints before block 1.
    pub blocks_run_in_order: bool,
    /// In one block, warp 0 prints before warp 1.
    pub warps_of_a_block_run_in_order: bool,
    /// Of two plain launches, all threads of the first run before any of the second.
    pub launches_run_in_order: bool,
}
