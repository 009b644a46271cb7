//! The product of two matrices, element by element, on a grid of two dimensions.

use common::cpp::{Source, call, output};
use common::{Goal, Judge, Target};

use super::elementwise::{Elementwise, Floats};
use super::targets::{COALESCED, THREAD_EACH};

pub fn judge(multiply: fn(&[f32], &[f32], usize, usize) -> Floats) -> Judge {
    Judge::new(Elementwise::Product(multiply)).with_goal(goal())
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(|a, b, rows, columns| output(a.len(), |c| call!(multiply(a, b, c, rows, columns))))
}

fn goal() -> Goal {
    let height = Target::at_least(
        "threads along a block's y axis",
        2.0,
        |report, _| report.kernels.iter().map(|kernel| kernel.block.0[1]).min().unwrap_or(0) as f64,
        "give `Launch::new` pairs, and take the row from the y axis",
    );
    [height, THREAD_EACH, COALESCED].into()
}
