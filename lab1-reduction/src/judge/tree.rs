//! The sum of exactly 512 values.

use common::Judge;
use common::reduction::{Operation, Reduction, sizes};

use super::one_block::{Code, tree_in_one_block};

pub fn judge(sum: Code) -> Judge {
    Judge::new(Reduction::new(Operation::Sum, sizes::exactly(512), sum))
        .with_goal(tree_in_one_block([]))
}
