//! Lab 1.2: vector reduction in one block. The manual is `README.md`.

common::modules!();

fn main() -> std::process::ExitCode {
    common::lab!().main()
}
