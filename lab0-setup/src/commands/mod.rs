//! This lab's own commands.

mod crossover;
mod generation;
mod hello;
mod query;

use std::process::ExitCode;

use clap::Subcommand;
use common::Context;
use common::harness::Test;

#[derive(Subcommand)]
pub enum Command {
    /// List every device, with its limits and its generation
    Query,
    /// Have each thread of a launch print where it is
    Hello(hello::Options),
    /// Compare the time of a vector sum on the CPU and on a GPU, from 1K to 100M elements
    Crossover(crossover::Options),
}

pub fn run(command: Command, context: &Context<'_>) -> anyhow::Result<ExitCode> {
    match command {
        Command::Query => query::run(context),
        Command::Hello(options) => hello::run(&options, context),
        Command::Crossover(options) => crossover::run(&options, context),
    }
}

/// The tests of what `tests/` cannot reach by running the program without a GPU.
pub fn tests() -> Vec<Test> {
    vec![Test::new("query::knows_each_generation", generation::knows_each_generation)]
}
