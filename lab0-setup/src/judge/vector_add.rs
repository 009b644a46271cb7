//! c = a + b, with a thread for each element.

use common::Judge;

use super::elementwise::{Elementwise, Floats};
use super::targets::thread_for_each_element;

pub fn judge(add: fn(&[f32], &[f32]) -> Floats) -> Judge {
    Judge::new(Elementwise::Add(add)).with_goal(thread_for_each_element())
}
