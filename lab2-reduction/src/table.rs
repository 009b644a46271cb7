//! How each exercise is judged.

use common::reduction::{Reduction, sizes};
use common::{Exercise, Target};
use warplab::emulator::limits::SM_COUNT;

pub fn exercises() -> Vec<Exercise> {
    vec![
        #[cfg(any(test, level = "basic"))]
        Exercise::new("many-launches", Reduction::returning(sizes::unlimited(), super::basic::sum))
            .with_goal([FILLS_THE_DEVICE, STAYS_ON_THE_DEVICE].into()),
        #[cfg(any(test, level = "intermediate"))]
        grid_stride(),
        #[cfg(any(test, level = "advanced"))]
        one_launch(),
        #[cfg(any(test, level = "advanced"))]
        streamed(),
    ]
}

const FILLS_THE_DEVICE: Target = Target::at_least(
    "blocks per SM",
    1.0,
    |report, _| report.counters.blocks as f64 / SM_COUNT as f64,
    "a block runs on one SM; share the input among enough blocks for all of them",
);

const STAYS_ON_THE_DEVICE: Target = Target::at_most(
    "bytes copied to the host",
    4.0,
    |report, _| report.counters.bytes_to_host as f64,
    "add the blocks' sums on the device too, so that only the result comes back",
);

/// What a sum on a grid that follows the device must achieve, with `own` before it.
#[cfg(any(test, level = "intermediate", level = "advanced"))]
fn on_a_fixed_grid(own: [Target; 2]) -> common::Goal {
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
    common::Goal(own.into_iter().chain(always).collect())
}

#[cfg(any(test, level = "intermediate"))]
fn grid_stride() -> Exercise {
    use super::intermediate::{Scratch, sum};

    let task = Reduction::with_scratch(sizes::unlimited(), Scratch::new, sum);
    Exercise::new("grid-stride", task).with_goal(on_a_fixed_grid([
        Target::at_most(
            "launches",
            2.0,
            |report, _| report.counters.launches as f64,
            "a grid of fixed size leaves so few sums that one block can add them",
        ),
        Target::at_most(
            "global atomics per block",
            1.0,
            |report, _| report.counters.global_atomics.lanes as f64 / report.counters.blocks as f64,
            "atomics on one element take turns; sum within the block first",
        ),
    ]))
}

#[cfg(any(test, level = "advanced"))]
fn one_launch() -> Exercise {
    use super::advanced::one_launch::{Scratch, sum};

    let task = Reduction::with_scratch(sizes::beyond_32_bits(), Scratch::new, sum).reproducible();
    Exercise::new("one-launch", task).with_goal(on_a_fixed_grid([
        Target::at_most(
            "launches",
            1.0,
            |report, _| report.counters.launches as f64,
            "let the block that finishes last add the sums of all blocks",
        ),
        Target::at_least(
            "bytes per global load",
            12.0,
            |report, _| {
                let loads = report.counters.global_loads;
                loads.bytes as f64 / loads.lanes as f64
            },
            "read four values at a time with `load4`, and only what is left over one by one",
        ),
    ]))
}

#[cfg(any(test, level = "advanced"))]
fn streamed() -> Exercise {
    use common::reduction::{StreamedSum, memory_cap};

    use super::advanced::streamed::{Buffers, sum};

    let goal = [
        Target::at_most(
            "device memory as a share of the cap",
            1.0,
            |report, size| report.counters.peak_device_bytes as f64 / memory_cap(size[0]) as f64,
            "divide `cap_bytes` among all device buffers, the small ones included, and reuse them",
        ),
        Target::at_least(
            "share of the input copied while a kernel could run",
            0.75,
            |report, size| {
                report.counters.overlapped_bytes as f64 / (size[0] * size_of::<f32>()) as f64
            },
            "copy from pinned buffers, on two or more streams in turn, and wait only for the stream whose buffer you refill",
        ),
    ];
    Exercise::new("streamed", StreamedSum::new(Buffers::new, sum)).with_goal(goal.into())
}
