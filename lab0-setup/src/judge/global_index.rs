//! Judges an array that should hold its own indices.

use common::compare::{Mismatch, Output};
use common::{Answer, Case, Cost, Judge, Size, Sizes, Task, Values};
use warplab::Result;

use super::sizes::{cost_per_element, vector_sizes};
use super::targets::thread_for_each_element;

pub fn judge(indices: fn(usize) -> Result<Vec<usize>>) -> Judge {
    Judge::new(GlobalIndex(indices)).with_goal(thread_for_each_element())
}

pub struct GlobalIndex(pub fn(usize) -> Result<Vec<usize>>);

impl Task for GlobalIndex {
    fn sizes(&self) -> Sizes {
        Sizes { timed: None, bench: Vec::new(), ..vector_sizes() }
    }

    fn cost(&self, size: &Size) -> Cost {
        cost_per_element(size, 0.0, 8.0, 1.0)
    }

    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    fn run(&self, case: &Case) -> Result<Answer> {
        let [len] = case.size.extents();
        Ok(Answer::of(&self.0(len)?))
    }

    fn judge(&self, case: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        let [len] = case.size.extents();
        let expected: Vec<usize> = (0..len).collect();
        Ok(Output::vector("indices", len).equal_to(&answer.values(), &expected))
    }
}
