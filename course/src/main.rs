//! `cargo lab`: the commands of students and instructors.

mod doctor;
mod setup;
mod tools;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

/// The commands of the Warplab course.
#[derive(Parser)]
#[command(name = "cargo lab", bin_name = "cargo lab")]
enum Command {
    /// Fetch `rust-src`, which compiling for a GPU needs
    Setup,
    /// Check the toolchain, the driver, the GPUs and the peers, and say how to repair each problem
    Doctor,
}

fn main() -> ExitCode {
    let run = |command| match command {
        Command::Setup => setup::run(&root()?),
        Command::Doctor => doctor::run(&root()?),
    };
    run(Command::parse()).unwrap_or_else(|error| {
        let _ = writeln!(anstream::stderr(), "{}", common::render::error(&error));
        ExitCode::from(2)
    })
}

/// The course that the current folder is in.
fn root() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    let found = here.ancestors().find(|folder| folder.join("gpu/device/Cargo.toml").is_file());
    found.map(Path::to_owned).context("run this inside the course's folder")
}
