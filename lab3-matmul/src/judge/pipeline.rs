//! A product in plain `f32`, with wide loads and several stages.

use common::cpp::Source;
use common::matmul::multiply_adds;
use common::matmul::tuned::{Code, Tuned};
use common::{Judge, Target};

use super::targets::{LARGE_TILES, NO_CONFLICTS, WAVEFRONTS, product, wavefronts};

pub fn judge(code: Code, arch: &'static str) -> Judge {
    let goal = [
        LARGE_TILES,
        Target::at_least(
            "bytes in each load from global memory",
            16.0,
            |report, _| {
                let loads = product(report).global_loads;
                loads.bytes as f64 / loads.lanes.max(1) as f64
            },
            "fetch four values at once, with `pipeline::copy4` or `load4`",
        ),
        Target::at_most(
            WAVEFRONTS,
            4.0,
            wavefronts,
            "give a thread at least 8×8 outputs, read its factors with `load4`, and place the lanes so that they read the same in twos",
        ),
        Target::at_least(
            "multiply-adds for each barrier",
            200_000.0,
            |report, size| multiply_adds(size) / product(report).barriers.max(1) as f64,
            "keep several stages of the tiles, so that one barrier in a step is enough",
        ),
        NO_CONFLICTS,
    ];
    Judge::new(Tuned::new(code).needing(arch)).with_goal(goal)
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(super::cpp_host::MATMUL, "sm_80")
}
