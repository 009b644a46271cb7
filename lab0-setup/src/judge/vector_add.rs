//! c = a + b, with a thread for each element.

use common::Judge;
use common::cpp::{Source, call, output};

use super::elementwise::{Elementwise, Floats};
use super::targets::thread_for_each_element;

pub fn judge(add: fn(&[f32], &[f32]) -> Floats) -> Judge {
    Judge::new(Elementwise::Add(add)).with_goal(thread_for_each_element())
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|a, b| output(a.len(), |c| call!(add(a, b, c, len = a.len()))))
}
