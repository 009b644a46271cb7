//! This lab's own commands.

mod accuracy;
pub mod engine;
pub mod ladder;
mod output;
mod recon;
mod sums;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Subcommand;
use common::check::Status;
use common::{Context, render};

use self::engine::Stopped;
use crate::input::Sum;

#[derive(Subcommand)]
pub enum Command {
    /// Make a picture with your kernels, of the built-in phantom or of a scan in BART's format
    ///
    /// `--size N`, `NxN` or `NxNxN` chooses the image's voxels.
    Recon(recon::Options),
    /// Compute Q for a file in Parboil's format
    Q(sums::Options),
    /// Compute FHd for a file in Parboil's format
    Fhd(sums::Options),
    /// Show how the error of your kernels grows with the angles
    Accuracy,
    /// Show the speed and the error of each step from the starter to the last solution
    Ladder(lab_ladder::Files),
}

pub fn run(command: Command, context: &Context<'_>) -> Result<ExitCode> {
    let takes_size = matches!(command, Command::Recon(_));
    let inputs = &context.inputs;
    ensure!(takes_size || inputs.sizes.is_empty(), "this command takes no `--size`");
    ensure!(
        inputs.values.is_none() && inputs.variant.is_none(),
        "this command takes neither `--values` nor `--variant`"
    );
    let result = match command {
        Command::Recon(options) => recon::run(&options, context),
        Command::Q(options) => sums::run(Sum::Q, &options, context),
        Command::Fhd(options) => sums::run(Sum::Fhd, &options, context),
        Command::Accuracy => accuracy::run(context),
        Command::Ladder(options) => ladder::run(&options, context),
    };
    match result.map_err(anyhow::Error::downcast::<Stopped>) {
        Ok(()) => Ok(ExitCode::SUCCESS),
        Err(Ok(stopped)) => {
            render::print(&stopped.to_string());
            Ok(context.exit_code([Status::Failed]))
        }
        Err(Err(error)) => Err(error),
    }
}
