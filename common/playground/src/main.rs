//! `cargo lab` builds and starts this program. It links the emulator's reports, which `cargo lab` does not.

use std::env;
use std::process::ExitCode;

use anyhow::{Context, Result};

fn main() -> ExitCode {
    lab_schema::terminal::exit_code(serve())
}

fn serve() -> Result<ExitCode> {
    lab_supervisor::cuda::act_as_program_if_asked()?;
    let request = env::args().nth(1).and_then(|request| serde_json::from_str(&request).ok());
    lab_playground::serve(
        request.context("start this through `cargo lab run` or `cargo lab debug`")?,
    )
}
