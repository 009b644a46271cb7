//! How each exercise is judged.

use common::reduction::{Operation, Reduction, sizes};
use common::{Exercise, Goal, Target};

pub fn exercises() -> Vec<Exercise> {
    vec![
        #[cfg(any(test, level = "basic"))]
        Exercise::new("tree", Reduction::new(Operation::Sum, sizes::exactly(512), super::basic::sum))
            .with_goal(tree_in_one_block([])),
        #[cfg(any(test, level = "intermediate"))]
        Exercise::new(
            "any-length",
            Reduction::new(Operation::Sum, sizes::one_block(), super::intermediate::sum),
        )
        .with_goal(tree_in_one_block([
            // The last five steps of a tree cannot fill a warp, and come to about 400.
            Target::at_most(
                "idle lanes in shared-memory requests",
                1000.0,
                |report, _| {
                    let shared = report.counters.shared_loads + report.counters.shared_stores;
                    (shared.requests * warplab::WARP_SIZE as u64 - shared.lanes) as f64
                },
                "let the first threads of the block do each step, so that a warp works as a whole or not at all",
            ),
            Target::at_most(
                "wavefronts lost to bank conflicts",
                0.0,
                |report, _| report.counters.bank_conflicts() as f64,
                "let neighbouring threads use neighbouring slots: fold the upper half onto the lower",
            ),
        ])),
        #[cfg(any(test, level = "advanced"))]
        by_shuffles::<super::advanced::Sum>("warp-sum", Operation::Sum),
        #[cfg(any(test, level = "advanced"))]
        by_shuffles::<super::advanced::Min>("warp-min", Operation::Min),
        #[cfg(any(test, level = "advanced"))]
        by_shuffles::<super::advanced::Max>("warp-max", Operation::Max),
    ]
}

#[cfg(any(test, level = "advanced"))]
fn by_shuffles<Op: super::advanced::Operator>(
    name: &'static str,
    operation: Operation,
) -> Exercise {
    let task = Reduction::new(operation, sizes::one_block(), super::advanced::reduce::<Op>);
    Exercise::new(name, task).with_goal(tree_in_one_block([
        Target::at_most(
            "values stored to shared memory",
            32.0,
            |report, _| report.counters.shared_stores.lanes as f64,
            "reduce within each warp by `warp::shuffle_down`, and store one value for each warp",
        ),
        Target::at_most(
            "barriers",
            1.0,
            |report, _| report.counters.barriers as f64,
            "shuffles need no barrier, and one warp can reduce the results of all 32",
        ),
    ]))
}

/// What every level asks for, and then `more`.
fn tree_in_one_block<const N: usize>(more: [Target; N]) -> Goal {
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
