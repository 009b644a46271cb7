//! Run this with `cargo lab run FILE`, and change it as you like. `docs/playground.md` says what else you can do.

use warplab::prelude::*;

const THREADS: usize = 64;

/// Each block reverses its own part of `x`, by way of shared memory.
#[kernel]
fn reverse(x: Global<f32>, mut y: Global<f32>) {
    let t = thread_idx().x;
    let i = block_idx().x * THREADS + t;
    let mut tile = shared!([f32; THREADS]);
    tile[t] = x[i];
    // Delete this barrier, and see what the emulator says.
    sync_threads();
    y[i] = tile[THREADS - 1 - t];
}

fn main() -> Result<()> {
    // Every CUDA call needs a context, so keep it until the end.
    let _context = warplab::cust::quick_init()?;

    let blocks = 4;
    let input: Vec<f32> = (0..blocks * THREADS).map(|i| i as f32).collect();
    let x = DeviceBuffer::from_slice(&input)?;
    let mut y = DeviceBuffer::zeroed(input.len())?;

    reverse(Launch::new(blocks, THREADS), &x, &mut y)?;

    println!("y starts with {:?}", &y.as_host_vec()?[..4]);
    Ok(())
}
