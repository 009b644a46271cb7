//! Each thread says where it is.

use warplab::prelude::*;

use crate::tasks::hello::Promises;

#[kernel]
fn greet() {
    // Your task: print one line, with this thread's own numbers in it:
    //   Hello from thread 37 of block 2, in warp 1
    // A block's warps are counted from 0, and each has `WARP_SIZE` threads.
    todo!("print the greeting");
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
        // Your task: `true` or `false` for each. The manual has experiments that help you decide.
        blocks_run_in_order: todo!(),
        warps_of_a_block_run_in_order: todo!(),
        launches_run_in_order: todo!(),
    }
}
