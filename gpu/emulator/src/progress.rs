//! Lets another thread watch a long launch.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

static TURNS: AtomicU64 = AtomicU64::new(0);
static BLOCKS_DONE: AtomicU64 = AtomicU64::new(0);
static BLOCKS: AtomicU64 = AtomicU64::new(0);

/// How far the emulator has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Grows for as long as kernels make headway.
    pub turns: u64,
    /// Finished blocks of the latest launch.
    pub blocks_done: u64,
    /// All blocks of the latest launch.
    pub blocks: u64,
}

/// How far the emulator has come. It never waits for the device.
pub fn progress() -> Progress {
    Progress {
        turns: TURNS.load(Relaxed),
        blocks_done: BLOCKS_DONE.load(Relaxed),
        blocks: BLOCKS.load(Relaxed),
    }
}

pub(crate) fn record_turn(blocks_done: usize, blocks: usize) {
    TURNS.fetch_add(1, Relaxed);
    BLOCKS_DONE.store(blocks_done as u64, Relaxed);
    BLOCKS.store(blocks as u64, Relaxed);
}
