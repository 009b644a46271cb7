//! The tests that need the solutions.

mod cpp;
mod estimates;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod killed;
mod pictures;

use common::Lab;
use common::harness::Test;

pub fn all(_: &'static Lab) -> Vec<Test> {
    let tests = pictures::all().into_iter().chain(cpp::all()).chain(estimates::all());
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let tests = tests.chain(killed::all());
    tests.collect()
}
