//! A product through shared tiles, at any size.

use common::Judge;
use common::matmul::{Matmul, OnHost};

use super::targets::SHARED_TILES;

pub fn judge(matmul: OnHost) -> Judge {
    Judge::new(Matmul::on_host(matmul)).with_goal([SHARED_TILES])
}
