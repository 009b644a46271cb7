//! What several exercises ask for.

use common::{Goal, Target};
use warplab::emulator::limits::SM_COUNT;

pub const FILLS_THE_DEVICE: Target = Target::at_least(
    "blocks per SM",
    1.0,
    |report, _| report.counters.blocks as f64 / SM_COUNT as f64,
    "a block runs on one SM; share the input among enough blocks for all of them",
);

pub const STAYS_ON_THE_DEVICE: Target = Target::at_most(
    "bytes copied to the host",
    4.0,
    |report, _| report.counters.bytes_to_host as f64,
    "add the blocks' sums on the device too, so that only the result comes back",
);

/// What a sum on a grid that follows the device must achieve, with `own` before it.
pub fn on_a_fixed_grid(own: [Target; 2]) -> Goal {
    let always = [
        Target::at_least(
            "values per thread",
            16.0,
            |report, size| size[0] as f64 / report.counters.threads as f64,
            "size the grid by `sm_count()`, not by the input, and let each thread loop over many values",
        ),
        Target::at_most(
            "sectors loaded for each that is needed",
            1.1,
            |report, _| {
                let loads = report.counters.global_loads;
                loads.cost as f64 / loads.least_cost as f64
            },
            "let neighbouring threads load neighbouring values, and stride by the whole grid",
        ),
        FILLS_THE_DEVICE,
        STAYS_ON_THE_DEVICE,
    ];
    Goal(own.into_iter().chain(always).collect())
}
