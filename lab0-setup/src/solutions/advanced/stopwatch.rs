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
    // The first call also loads the kernel and touches fresh memory.
    work()?;
    synchronize()?;

    let mut times = Vec::new();
    for _ in 0..runs {
        let start = clock();
        work()?;
        // Without the wait, this would be the time that it takes to queue the work.
        synchronize()?;
        times.push(clock() - start);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
}
