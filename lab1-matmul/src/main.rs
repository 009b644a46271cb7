//! Lab 1.1: matrix multiplication. The manual is `README.md`.

common::modules!();

fn main() -> std::process::ExitCode {
    common::lab!().main()
}
