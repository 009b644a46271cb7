//! A product with one thread for each element, at sizes that fill whole blocks.

use common::Judge;
use common::matmul::{Matmul, OnHost};

use super::targets::{BUSY_LANES, ONE_STORE, untiled};

pub fn judge(matmul: OnHost) -> Judge {
    Judge::new(Matmul::on_host(matmul).with_sizes(untiled).multiples_of(16))
        .with_goal([BUSY_LANES, ONE_STORE])
}
