//! Lab 0: the device, and the first kernels. The manual is `README.md`.

mod commands;

common::modules!();

// The starters know it as `crate::tasks`.
#[allow(unused_imports)]
use given as tasks;

fn main() -> std::process::ExitCode {
    common::lab!().main_with_tests(commands::run, commands::tests)
}
