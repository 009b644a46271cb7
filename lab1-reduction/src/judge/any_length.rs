//! The sum of any number of values, without idle lanes or bank conflicts.

use common::cpp::{Source, call};
use common::reduction::{Operation, Reduction, sizes};
use common::{Judge, Target};

use super::one_block::{Code, tree_in_one_block};

pub fn judge(sum: Code) -> Judge {
    Judge::new(Reduction::new(Operation::Sum, sizes::one_block(), sum)).with_goal(tree_in_one_block([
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
]))
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|x, result| call!(sum(x, len = x.len(), result)))
}
