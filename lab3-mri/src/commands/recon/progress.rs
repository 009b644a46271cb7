//! Shows how far a worker has come with its job.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::recon::job::Job;

/// A bar for the solver's iterations, on a terminal.
pub fn bar() -> ProgressBar {
    let style = ProgressStyle::with_template(
        "  sums and conjugate gradients {wide_bar} {pos}/{len} {elapsed}",
    );
    ProgressBar::no_length().with_style(style.expect("the template is valid"))
}

/// Runs `work`, and meanwhile keeps `bar` at the steps that the job in `folder` has done.
pub fn following<T>(folder: &Path, bar: &ProgressBar, work: impl FnOnce() -> T) -> T {
    let (is_running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(Job::steps_done(folder));
            }
            bar.finish_and_clear();
        });
        let _until_the_end = is_running;
        work()
    })
}
