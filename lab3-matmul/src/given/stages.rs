//! The copies that bring panels into shared memory.

use warplab::prelude::*;

use super::panels::STEP_WORDS;

/// The threads in a block.
pub const THREADS: usize = 256;
/// A stage holds a step of A's panel, and then one of B's.
pub const STAGE_WORDS: usize = 2 * STEP_WORDS;

/// One of `panels`, with a row for each step.
#[device]
pub fn panel(panels: Global<u32>, number: usize, steps: usize) -> Global<u32, 2> {
    panels.slice(number * steps * STEP_WORDS..).matrix(steps, STEP_WORDS)
}

/// Starts this thread's share of the copies of `step` into `stage`, as one group. Past the last step
/// the group is empty, which keeps the count that `pipeline::wait` goes by.
#[device]
pub fn fetch_step(mut stages: Shared<u32>, stage: usize, [a, b]: [Global<u32, 2>; 2], step: usize) {
    if step < a.shape()[0] {
        #[unroll]
        for i in 0..STEP_WORDS / (4 * THREADS) {
            let word = 4 * (i * THREADS + thread_idx().x);
            let to = stage * STAGE_WORDS + word;
            pipeline::copy4(&mut stages, to, a, (step, word));
            pipeline::copy4(&mut stages, to + STEP_WORDS, b, (step, word));
        }
    }
    pipeline::commit();
}
