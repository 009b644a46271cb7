//! y = a·x + y, with a thread for each element.

use common::Judge;
use common::cpp::{Source, call};

use super::elementwise::{Elementwise, Floats};
use super::targets::thread_for_each_element;

pub fn judge(saxpy: fn(f32, &[f32], &[f32]) -> Floats) -> Judge {
    Judge::new(Elementwise::Saxpy(saxpy)).with_goal(thread_for_each_element())
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|a, x, y| {
        let mut y = y.to_vec();
        call!(saxpy(a, x, y = &mut y[..], len = x.len())).map(|()| y)
    })
}
