//! What several exercises ask for.

use common::Target;
use common::matmul::multiply_adds;
use warplab::emulator::Traffic;

pub const SHARED_TILES: Target = global_loads(
    0.125,
    "load each tile of at least 16×16 into shared memory once, and multiply from there",
);

pub const fn global_loads(most: f64, advice: &'static str) -> Target {
    let name = "values loaded from global memory per multiply-add";
    Target::at_most(
        name,
        most,
        |report, size| values(report.counters.global_loads) / multiply_adds(size),
        advice,
    )
}

/// A 16-byte access counts as four.
pub fn values(traffic: Traffic) -> f64 {
    traffic.bytes as f64 / size_of::<f32>() as f64
}
