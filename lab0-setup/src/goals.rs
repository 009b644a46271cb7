//! What a right answer must also achieve, in the emulator's counters.

use common::{Goal, Size, Target};
use warplab::emulator::Report;
use warplab::emulator::limits::{SECTOR_BYTES, SM_COUNT};

use crate::tasks::crossover::SETUP_BYTES_PER_ELEMENT;
use crate::tasks::elements;

const THREAD_EACH: Target = Target::at_least(
    "threads for each element",
    1.0,
    |report, size| per_element(report.counters.threads, size),
    "launch a thread for each element, in place of a loop",
);

/// Blocks that do not start on a sector's edge waste a little. A lone thread wastes 7 floats of 8.
const COALESCED: Target = Target::at_most(
    "bytes that memory moved for each byte used",
    1.25,
    |report, _| {
        let traffic = report.counters.global_loads + report.counters.global_stores;
        (traffic.cost * SECTOR_BYTES as u64) as f64 / traffic.bytes as f64
    },
    "fill whole warps, and let neighbouring threads, by `thread_idx().x`, take neighbouring elements",
);

pub fn thread_for_each_element() -> Goal {
    [THREAD_EACH, COALESCED].into()
}

pub fn grid_sized_for_the_device() -> Goal {
    let blocks_per_sm = |report: &Report, _: &Size| report.counters.blocks as f64 / SM_COUNT as f64;
    [
        Target::at_most(
            "blocks for each SM",
            4.0,
            blocks_per_sm,
            "size the grid by `sm_count()`, and let each thread loop over several elements",
        ),
        Target::at_least("blocks for each SM", 4.0, blocks_per_sm, "too few blocks leave SMs idle"),
        Target::at_most(
            "launches",
            1.0,
            |report, _| report.counters.launches as f64,
            "put the loop in the kernel, not around the launch",
        ),
        COALESCED,
    ]
    .into()
}

pub fn two_dimensions() -> Goal {
    let height = Target::at_least(
        "threads along a block's y axis",
        2.0,
        |report, _| report.kernels.iter().map(|kernel| kernel.block.0[1]).min().unwrap_or(0) as f64,
        "give `Launch::new` pairs, and take the row from the y axis",
    );
    [height, THREAD_EACH, COALESCED].into()
}

pub fn thread_for_each_pixel() -> Goal {
    let copied = Target::at_most(
        "bytes copied for each pixel",
        4.0,
        |report, size| per_element(copied_bytes(report), size),
        "copy bytes, not floats, and only the picture up and the result down",
    );
    let full_warps = Target::at_least(
        "lanes in each store",
        24.0,
        |report, _| report.counters.global_stores.lanes_per_request(),
        "use blocks of whole warps, and give every thread a pixel",
    );
    [THREAD_EACH, full_warps, copied].into()
}

pub fn fair_timing() -> Goal {
    [
        Target::at_most(
            "bytes that your code copied for each element",
            12.0,
            |report, size| per_element(copied_bytes(report), size) - SETUP_BYTES_PER_ELEMENT,
            "`on_gpu` copies nothing; `with_transfers` copies a and b up, and c down",
        ),
        Target::at_most(
            "bytes of device memory for each element",
            12.0,
            |report, size| per_element(report.counters.peak_device_bytes, size),
            "an allocation would be timed too, so use the buffers in `device`",
        ),
        COALESCED,
    ]
    .into()
}

fn copied_bytes(report: &Report) -> u64 {
    report.counters.bytes_to_device + report.counters.bytes_to_host
}

fn per_element(count: u64, size: &Size) -> f64 {
    count as f64 / elements(size)
}
