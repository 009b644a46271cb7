//! The sum of an input that the device has no room for.
//!
//! The chunks go to several pipelines in turn. While the host fills one, the bus carries another's
//! chunk and the GPU sums a third's.

use common::reduction::Source;
use warplab::prelude::*;

use crate::block::{MAX_WARPS, block_sum};

/// Two are enough to overlap. With more, the bus has work in hand when the host is held up.
const PIPELINES: usize = 4;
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
    pinned: LockedBuffer<f32>,
    on_device: DeviceBuffer<f32>,
    totals: DeviceBuffer<f32>,
}

impl Pipeline {
    fn new(chunk_len: usize) -> Result<Self> {
        Ok(Self {
            stream: Stream::new(StreamFlags::DEFAULT, None)?,
            pinned: LockedBuffer::new(&0.0, chunk_len)?,
            on_device: DeviceBuffer::zeroed(chunk_len)?,
            totals: DeviceBuffer::zeroed(BLOCKS)?,
        })
    }

    /// Queues the copy and the sum of the chunk of `x` that begins at `start`.
    fn feed(&mut self, x: &Source, start: usize) -> Result<()> {
        // The host must not refill the pinned buffer while its last chunk is still being copied.
        self.stream.synchronize()?;

        let len = self.pinned.len().min(x.len() - start);
        let (values, mut chunk) = (&mut self.pinned[..len], self.on_device.index(..len));
        x.read(start, values);
        // SAFETY: only this function touches the two buffers, and it first waits for the stream. So
        // does `drop`, before they are freed.
        unsafe { chunk.async_copy_from(values, &self.stream)? };
        accumulate(launch_for(len).stream(&self.stream), &chunk, &mut self.totals)
    }
}

impl Drop for Pipeline {
    /// An error may have ended `sum` with a copy still pending.
    fn drop(&mut self) {
        let _ = self.stream.synchronize();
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
    for (number, start) in (0..x.len()).step_by(*chunk_len).enumerate() {
        pipelines[number % PIPELINES].feed(x, start)?;
    }
    // A plain copy waits for all streams.
    let mut total = 0.0;
    for pipeline in pipelines {
        total += pipeline.totals.as_host_vec()?.iter().sum::<f32>();
    }
    Ok(total)
}
