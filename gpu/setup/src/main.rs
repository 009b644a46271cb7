//! What `cargo lab setup --cuda` runs. As a program of its own, it keeps HTTP and TLS out of the
//! build of `cargo lab`.

use std::process::ExitCode;

use clap::Parser;

/// Gets the compilers for CUDA C++.
#[derive(Parser)]
struct Command {
    #[command(flatten)]
    options: warplab_setup::Options,
}

fn main() -> ExitCode {
    match warplab_setup::run(&Command::parse().options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
