//! y = a·x + y, with a thread for each element.

use common::Judge;

use super::elementwise::{Elementwise, Floats};
use super::targets::thread_for_each_element;

pub fn judge(saxpy: fn(f32, &[f32], &[f32]) -> Floats) -> Judge {
    Judge::new(Elementwise::Saxpy(saxpy)).with_goal(thread_for_each_element())
}
