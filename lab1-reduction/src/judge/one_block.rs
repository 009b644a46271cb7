//! What every exercise asks for: a tree in one block.

use common::{Goal, Target};
use warplab::prelude::*;

/// `fn(values, result)`.
pub type Code = fn(&DeviceSlice<f32>, &mut DeviceSlice<f32>) -> Result<()>;

/// What every level asks for, and then `more`.
pub fn tree_in_one_block<const N: usize>(more: [Target; N]) -> Goal {
    let always = [
        Target::at_most(
            "blocks",
            1.0,
            |report, _| report.counters.blocks as f64,
            "this lab is about one block, launched once",
        ),
        Target::at_most(
            "load requests per value",
            0.5,
            |report, size| {
                let loads = report.counters.global_loads + report.counters.shared_loads;
                loads.requests as f64 / size[0] as f64
            },
            "a thread that walks the values alone makes a request for each; let many threads add pairs at once",
        ),
        Target::at_most(
            "atomics and stores to global memory",
            1.0,
            |report, _| {
                let counters = &report.counters;
                (counters.global_stores + counters.global_atomics + counters.shared_atomics).lanes
                    as f64
            },
            "combine the values by a tree within the block, and let one thread store the result",
        ),
    ];
    Goal(always.into_iter().chain(more).collect())
}
