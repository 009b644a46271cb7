//! A sum of more values than the device may hold.

use common::reduction::{Source, StreamedSum, memory_cap};
use common::{Judge, Target};
use warplab::Result;

pub fn judge<B: 'static>(
    buffers: fn(usize) -> Result<B>,
    sum: fn(&Source, &mut B) -> Result<f32>,
) -> Judge {
    let goal = [
        Target::at_most(
            "device memory as a share of the cap",
            1.0,
            |report, size| report.counters.peak_device_bytes as f64 / memory_cap(size[0]) as f64,
            "divide `cap_bytes` among all device buffers, the small ones included, and reuse them",
        ),
        Target::at_least(
            "share of the input copied while a kernel could run",
            0.75,
            |report, size| {
                report.counters.overlapped_bytes as f64 / (size[0] * size_of::<f32>()) as f64
            },
            "copy from pinned buffers, on two or more streams in turn, and wait only for the stream whose buffer you refill",
        ),
    ];
    Judge::new(StreamedSum::new(buffers, sum)).with_goal(goal)
}
