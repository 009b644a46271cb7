//! Times work that may only be queued when its call returns.

use warplab::prelude::*;

/// The median time of `runs` calls of `work`, once it is warm. `runs` is at least 1.
///
/// `clock` tells the time, and the result is in its unit. `work` may launch kernels.
pub fn median_time(
    runs: usize,
    clock: &dyn Fn() -> f64,
    work: &mut dyn FnMut() -> Result<()>,
) -> Result<f64> {
    // Your task: each time must hold all of one call's work, and nothing else.
    todo!("write the stopwatch")
}
