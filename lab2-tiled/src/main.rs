//! Lab 2.1: matrix multiplication with tiling and shared memory. The manual is `README.md`.

common::modules!();

fn main() -> std::process::ExitCode {
    common::lab!().main()
}
