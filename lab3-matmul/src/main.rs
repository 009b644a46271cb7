//! Lab 3.1: matrix multiplication, tuned. The manual is `README.md`.

mod commands;

common::modules!();

fn main() -> std::process::ExitCode {
    let mut lab = common::lab!();
    lab.bench_epilogue = Some(commands::below_bench);
    lab.main_with_tests(commands::run, commands::tests)
}
