//! The sum of an input that the device has no room for.
//!
//! This code is right already, and keeps to its memory. But the host, the bus and the GPU take turns.
//! Rewrite `Buffers` and `sum`, so that one chunk is copied while another is summed.

use common::reduction::Source;
use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

const THREADS: usize = 256;
/// The bus is far slower than device memory, so a small grid keeps up with it.
const BLOCKS: usize = 256;

/// Each block adds the sum of its share of `x` to its own element of `totals`.
#[kernel]
fn accumulate(x: Global<f32>, mut totals: Global<f32>) {
    let slots = shared!([f32; MAX_WARPS]);
    let first = block_idx().x * THREADS + thread_idx().x;
    let mut sum = 0.0;
    for i in (first..x.len()).step_by(grid_dim().x * THREADS) {
        sum += x[i];
    }
    let sum = block_sum(sum, slots);
    if thread_idx().x == 0 {
        totals[block_idx().x] += sum;
    }
}

/// A launch of `accumulate` for `len` values.
fn launch_for<'a>(len: usize) -> Launch<'a> {
    Launch::new(len.div_ceil(16 * THREADS).clamp(1, BLOCKS), THREADS)
}

/// The memory that `sum` needs. It is made once, and serves many calls.
pub struct Buffers {
    on_host: Vec<f32>,
    on_device: DeviceBuffer<f32>,
    totals: DeviceBuffer<f32>,
}

impl Buffers {
    /// All device buffers together may take `cap_bytes`, which is at least 128 KiB.
    pub fn new(cap_bytes: usize) -> Result<Self> {
        let chunk_len = cap_bytes / size_of::<f32>() - BLOCKS;
        Ok(Self {
            on_host: vec![0.0; chunk_len],
            on_device: DeviceBuffer::zeroed(chunk_len)?,
            totals: DeviceBuffer::zeroed(BLOCKS)?,
        })
    }
}

/// `x` is on the host, and may have any length.
pub fn sum(x: &Source, buffers: &mut Buffers) -> Result<f32> {
    let Buffers { on_host, on_device, totals } = buffers;
    totals.set_zero()?;

    let chunk_len = on_host.len();
    for start in (0..x.len()).step_by(chunk_len) {
        let len = chunk_len.min(x.len() - start);
        let (values, mut chunk) = (&mut on_host[..len], on_device.index(..len));
        x.read(start, values);
        chunk.copy_from(values)?;
        accumulate(launch_for(len), &chunk, totals)?;
    }
    Ok(totals.as_host_vec()?.iter().sum())
}
