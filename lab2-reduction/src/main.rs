//! Lab 2.2: reduction of unlimited length. The manual is `README.md`.

common::modules!();

// The starters know it as `crate::block`.
#[allow(unused_imports)]
use given::block;

fn main() -> std::process::ExitCode {
    common::lab!().main()
}
