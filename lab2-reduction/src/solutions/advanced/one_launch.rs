//! A sum of any length in one launch, with 16-byte loads and the same bits on every run.
//!
//! Each block posts its sum to a mailbox, and the grid's last block collects them by number. A sum
//! and the flag that announces it share one 64-bit atomic, so no fence is needed. That saves the trips
//! to memory that taking a ticket costs, which count when the input is short.

use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

const THREADS: usize = 512;
/// Together they are as many threads as any SM holds.
const BLOCKS_PER_SM: usize = 4;
/// The values in one 16-byte load.
const WIDTH: usize = 4;
/// The loads that a thread starts before it waits for the first.
const LOADS: usize = 4;
/// The values that a block takes in one pass.
const TILE: usize = THREADS * LOADS * WIDTH;

const EMPTY: u64 = 0;
/// Set above the bits of a sum, so that even a sum of zero differs from `EMPTY`.
const POSTED: u64 = 1 << 32;

/// The device memory that `sum` needs. It is made once, and serves many calls of any length.
pub struct Scratch {
    /// One for each block. All are `EMPTY` between launches.
    mailboxes: DeviceBuffer<u64>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Self { mailboxes: DeviceBuffer::zeroed(BLOCKS_PER_SM * sm_count()?)? })
    }
}

/// The sum of this thread's share of `x`.
#[device]
fn thread_sum(x: Global<f32>) -> f32 {
    let (t, block, blocks) = (thread_idx().x, block_idx().x, grid_dim().x);
    // A slice that starts between two 16-byte boundaries is left to the plain loads below.
    let tiles = if x.is_aligned::<WIDTH>() { x.len() / TILE } else { 0 };

    // A whole tile needs no guards, so nothing keeps its loads from being in flight together.
    let mut sums = [0.0; WIDTH];
    let mut tile = block;
    while tile < tiles {
        let mut loaded = [[0.0; WIDTH]; LOADS];
        #[unroll]
        for load in 0..LOADS {
            loaded[load] = x.load4(tile * TILE + (load * THREADS + t) * WIDTH);
        }
        #[unroll]
        for i in 0..LOADS * WIDTH {
            sums[i % WIDTH] += loaded[i / WIDTH][i % WIDTH];
        }
        tile += blocks;
    }
    let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);

    let mut i = tiles * TILE + block * THREADS + t;
    while i < x.len() {
        sum += x[i];
        i += blocks * THREADS;
    }
    sum
}

/// Waits for the sum of `block`, and leaves its mailbox empty for the next launch.
#[device]
fn collect(mut mailboxes: Global<u64>, block: usize) -> f32 {
    loop {
        let mail = mailboxes.atomic_exchange(block, EMPTY);
        if mail != EMPTY {
            return f32::from_bits(mail as u32);
        }
    }
}

#[kernel(max_threads = 512)]
fn grid_sum(x: Global<f32>, mut mailboxes: Global<u64>, mut result: Global<f32>) {
    let own_slots = shared!([f32; MAX_WARPS]);
    let collected_slots = shared!([f32; MAX_WARPS]);
    let (t, blocks) = (thread_idx().x, grid_dim().x);

    let sum = block_sum(thread_sum(x), own_slots);
    if t == 0 {
        mailboxes.atomic_exchange(block_idx().x, POSTED | u64::from(sum.to_bits()));
    }
    // Only one block ever waits, so the others end and make room for those that have yet to start.
    if block_idx().x != blocks - 1 {
        return;
    }

    // The order of these additions follows the blocks' numbers, never their arrival.
    let mut total = 0.0;
    for block in (t..blocks).step_by(THREADS) {
        total += collect(mailboxes, block);
    }
    let total = block_sum(total, collected_slots);
    if t == 0 {
        result[0] = total;
    }
}

/// `x` may have any length, and `result` has room for one value. Both are on the device.
pub fn sum(
    x: &DeviceSlice<f32>,
    scratch: &mut Scratch,
    result: &mut DeviceSlice<f32>,
) -> Result<()> {
    let blocks = x.len().div_ceil(TILE).clamp(1, scratch.mailboxes.len());
    grid_sum(Launch::new(blocks, THREADS), x, &mut scratch.mailboxes, result)
}
