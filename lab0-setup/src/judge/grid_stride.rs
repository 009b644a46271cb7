//! c = a + b, on a grid that is sized for the device.

use common::cpp::{Source, call, output};
use common::{Goal, Judge, Size, Target};
use warplab::emulator::Report;
use warplab::emulator::limits::SM_COUNT;

use super::elementwise::{Elementwise, Floats};
use super::targets::COALESCED;

pub fn judge(add: fn(&[f32], &[f32]) -> Floats) -> Judge {
    Judge::new(Elementwise::Add(add)).with_goal(goal())
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|a, b| output(a.len(), |c| call!(add(a, b, c, len = a.len()))))
}

fn goal() -> Goal {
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
