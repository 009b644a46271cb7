//! The sum, by shuffles.

use common::Judge;
use common::cpp::{Source, call};
use common::reduction::Operation;

use super::one_block::Code;
use super::shuffles::by_shuffles;

pub fn judge(reduce: Code) -> Judge {
    by_shuffles(Operation::Sum, reduce)
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|x, result| call!(reduce_sum(x, len = x.len(), result)))
}
