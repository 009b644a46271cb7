//! What the three reductions by shuffles share.

use common::reduction::{Operation, Reduction, sizes};
use common::{Judge, Target};

use super::one_block::{Code, tree_in_one_block};

pub fn by_shuffles(operation: Operation, reduce: Code) -> Judge {
    Judge::new(Reduction::new(operation, sizes::one_block(), reduce)).with_goal(tree_in_one_block([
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
