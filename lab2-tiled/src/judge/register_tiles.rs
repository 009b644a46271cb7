//! A product in which each thread owns a tile of C.

use common::cpp::{Source, call};
use common::matmul::{Matmul, OnDevice, multiply_adds};
use common::{Judge, Target};

use super::targets::{global_loads, values};

pub fn judge(matmul: OnDevice) -> Judge {
    Judge::new(Matmul::on_device(matmul)).with_goal([
                global_loads(0.04, "let a block own at least 64×64 of C, and share its tiles of A and B"),
                Target::at_most(
                    "values loaded from shared memory per multiply-add",
                    0.5,
                    |report, size| values(report.counters.shared_loads) / multiply_adds(size),
                    "let a thread own at least 4×4 of C, and use each loaded value for a whole row or column of it",
                ),
                Target::at_least(
                    "threads in a block",
                    64.0,
                    |report, _| report.counters.threads as f64 / report.counters.blocks as f64,
                    "a thread's registers hold about 8×8 sums; the rest of a tile is for other threads",
                ),
            ])
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|a, b, c, m, n, k| call!(matmul(a, b, c, m, n, k)))
}
