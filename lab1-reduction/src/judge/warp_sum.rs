//! The sum, by shuffles.

use common::Judge;
use common::reduction::Operation;

use super::one_block::Code;
use super::shuffles::by_shuffles;

pub fn judge(reduce: Code) -> Judge {
    by_shuffles(Operation::Sum, reduce)
}
