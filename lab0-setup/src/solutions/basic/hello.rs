//! Each thread says where it is.

use warplab::prelude::*;

use crate::tasks::hello::Promises;

#[kernel]
fn greet() {
    let (thread, block) = (thread_idx().x, block_idx().x);
    let warp = thread / WARP_SIZE;
    gpu_printf!("Hello from thread {thread} of block {block}, in warp {warp}\n");
}

/// Launches `blocks` blocks of `threads` threads each.
pub fn hello(blocks: usize, threads: usize) -> Result<()> {
    greet(Launch::new(blocks, threads))?;
    // A launch only queues the kernel. Its text appears once the host has waited for it.
    synchronize()
}

/// What CUDA promises about the order in which threads run, and so print.
pub fn promises() -> Promises {
    Promises {
        // Blocks go to whichever SM has room, and SMs do not wait for each other.
        blocks_run_in_order: false,
        // An SM runs whichever of its warps is ready.
        warps_of_a_block_run_in_order: false,
        // Launches join one queue, and each starts when the one before it has ended.
        launches_run_in_order: true,
    }
}
