//! Practice problems beyond the labs. `README.md` lists them, and each has a page in `statements`.

common::modules!();

// The starters know it as `crate::tasks`.
#[allow(unused_imports)]
use given as tasks;

fn main() -> std::process::ExitCode {
    common::lab!().main()
}
