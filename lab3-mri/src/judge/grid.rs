//! The sums on a regular grid, as a product of factors.

use common::cpp::Source;
use common::{Judge, Target};

use super::targets::{global_accesses, on_chip_loads};
use super::task::Mri;
use crate::given::code::{Code, OnGrid};

pub fn judge(sum: OnGrid) -> Judge {
    Judge::new(Mri::new(Code::Grid(sum))).with_goal([
        global_accesses(),
        on_chip_loads(
            1.0,
            "let a thread own at least 4×4 voxels, and load one factor for each row and column",
        ),
        Target::at_least(
            "threads in a block",
            64.0,
            |report, _| report.counters.threads as f64 / report.counters.blocks as f64,
            "a thread's registers hold about 64 sums; the rest of a tile is for other threads",
        ),
    ])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(super::cpp_host::ON_GRID)
}
