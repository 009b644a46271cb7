//! The spreading of a non-uniform FFT.

use common::cpp::{Source, Struct, call};
use common::{Judge, Size, Target};
use warplab::emulator::{KernelReport, Report, Traffic};

use super::spreading::Spreading;
use super::targets::values;
use crate::given::nufft::Spread;

/// The counts are those of all kernels. At the measured size the given ones add less than 100 to each.
pub fn judge(spread: Spread) -> Judge {
    Judge::new(Spreading::new(spread)).with_goal([
        Target::at_most(
            "values written to global memory per sample",
            400.0,
            |report, size| {
                per_sample(report.counters.global_stores + report.counters.global_atomics, size)
            },
            "the samples of a bin reach nearly the same cells; add them up on the chip first",
        ),
        Target::at_most(
            "values written to shared memory per sample",
            400.0,
            |report, size| {
                per_sample(report.counters.shared_stores + report.counters.shared_atomics, size)
            },
            "keep the sums in registers, and use shared memory for the samples' heights",
        ),
        Target::at_most(
            "values loaded from any memory per sample",
            6000.0,
            |report, size| {
                let counts = &report.counters;
                per_sample(counts.global_loads + counts.shared_loads + counts.constant_loads, size)
            },
            "let a thread look only at the samples near its cells, and own many cells",
        ),
        Target::at_least(
            "blocks in the launch that moves most",
            8.0,
            |report, _| blocks_of_busiest(report),
            "share the samples out among many blocks",
        ),
    ])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|sorted, mesh, cells| {
        let [list, counts, starts] = [&*sorted.list, &sorted.counts, &sorted.starts];
        call!(spread(list, counts, starts, samples = sorted.samples(), mesh = Struct(mesh), cells))
    })
}

fn per_sample(traffic: Traffic, size: &Size) -> f64 {
    values(traffic) / size[0] as f64
}

fn blocks_of_busiest(report: &Report) -> f64 {
    let bytes = |kernel: &&KernelReport| -> u64 {
        kernel.counters.traffic().iter().map(|(_, _, traffic)| traffic.bytes).sum()
    };
    let busiest = report.kernels.iter().max_by_key(bytes);
    busiest.map_or(0.0, |kernel| kernel.counters.blocks as f64 / kernel.counters.launches as f64)
}
