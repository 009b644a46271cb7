//! How each exercise is judged.

use common::matmul::{Matmul, multiply_adds};
use common::{Exercise, Target};
use warplab::emulator::Traffic;

pub fn exercises() -> Vec<Exercise> {
    vec![
        #[cfg(any(test, level = "basic"))]
        Exercise::new("tile-loop", Matmul::on_host(super::basic::matmul).multiples_of(16))
            .with_goal([global_loads(0.125, SHARE_TILES)].into()),
        #[cfg(any(test, level = "intermediate"))]
        Exercise::new("any-size", Matmul::on_host(super::intermediate::matmul))
            .with_goal([global_loads(0.125, SHARE_TILES)].into()),
        #[cfg(any(test, level = "advanced"))]
        Exercise::new("register-tiles", Matmul::on_device(super::advanced::matmul)).with_goal(
            [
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
            ]
            .into(),
        ),
    ]
}

#[allow(dead_code, reason = "the advanced level has advice of its own")]
const SHARE_TILES: &str =
    "load each tile of at least 16×16 into shared memory once, and multiply from there";

fn global_loads(most: f64, advice: &'static str) -> Target {
    let name = "values loaded from global memory per multiply-add";
    Target::at_most(
        name,
        most,
        |report, size| values(report.counters.global_loads) / multiply_adds(size),
        advice,
    )
}

/// A 16-byte access counts as four.
fn values(traffic: Traffic) -> f64 {
    traffic.bytes as f64 / size_of::<f32>() as f64
}
