//! The sum of an input that the device has no room for.
//!
//! The chunks go to several pipelines in turn. While the host fills one, the bus carries another's
//! chunk and the GPU sums a third's.

use common::reduction::Source;
use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

/// Two are enough to overlap. With a third, the bus has work in hand when the host is held up.
const PIPELINES: usize = 3;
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

/// All that one chunk needs on its way. Pipelines share nothing, so their streams need no order.
struct Pipeline {
    stream: Stream,
    staging: LockedBuffer<f32>,
    on_device: DeviceBuffer<f32>,
    totals: DeviceBuffer<f32>,
}

impl Pipeline {
    fn new(chunk_len: usize) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
            staging: LockedBuffer::new(&0.0, chunk_len)?,
            on_device: DeviceBuffer::zeroed(chunk_len)?,
            totals: DeviceBuffer::zeroed(BLOCKS)?,
        })
    }

    /// Queues the copy and the sum of the chunk of `x` that begins at `start`.
    fn feed(&mut self, x: &Source, start: usize) -> Result<()> {
        let len = self.on_device.len().min(x.len() - start);
        let values = match x.as_pinned() {
            // Staging costs the host a read and a write of every value, which can outlast the bus.
            Some(all) => &all[start..start + len],
            None => {
                // The host must not refill the buffer while its last chunk is still being copied.
                self.stream.synchronize()?;
                x.read(start, &mut self.staging[..len]);
                &self.staging[..len]
            }
        };
        let mut chunk = self.on_device.index(..len);
        // SAFETY: `values` is only changed above, after a wait. `sum` waits too, before it gives up its
        // borrows of `x` and the buffers.
        unsafe { chunk.async_copy_from(values, &self.stream)? };
        accumulate(launch_for(len).stream(&self.stream), &chunk, &mut self.totals)
    }
}

/// The memory that `sum` needs. It is made once, and serves many calls.
pub struct Buffers {
    pipelines: Vec<Pipeline>,
    chunk_len: usize,
}

impl Buffers {
    /// All device buffers together may take `cap_bytes`, which is at least 128 KiB.
    pub fn new(cap_bytes: usize) -> Result<Self> {
        let chunk_len = cap_bytes / size_of::<f32>() / PIPELINES - BLOCKS;
        let pipelines = (0..PIPELINES).map(|_| Pipeline::new(chunk_len)).collect::<Result<_>>()?;
        Ok(Self { pipelines, chunk_len })
    }
}

/// `x` is on the host, and may have any length.
pub fn sum(x: &Source, buffers: &mut Buffers) -> Result<f32> {
    let Buffers { pipelines, chunk_len } = buffers;
    for pipeline in pipelines.iter_mut() {
        pipeline.totals.set_zero()?;
    }
    let mut chunks = (0..x.len()).step_by(*chunk_len).enumerate();
    let queued =
        chunks.try_for_each(|(number, start)| pipelines[number % PIPELINES].feed(x, start));
    // Even after an error, no copy may be left pending.
    synchronize()?;
    queued?;

    let mut total = 0.0;
    for pipeline in pipelines {
        total += pipeline.totals.as_host_vec()?.iter().sum::<f32>();
    }
    Ok(total)
}
