//! `warplab`: runs CUDA C++ programs in any folder, with no course. `docs/cuda-programs.md` is its manual.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use lab_schema::playground::{CudaOptions, RunOptions};
use lab_schema::saves::on_each_save;
use lab_schema::terminal;
use lab_supervisor::cuda;

/// Runs CUDA C++ programs without a GPU, and finds their races, overruns and missing waits.
#[derive(Parser)]
#[command(name = "warplab", version, infer_subcommands = true)]
enum Command {
    /// Compile and run a program
    Run(Program),
    /// The same, each time you save one of its files
    Watch(Program),
    /// Get NVIDIA's compilers, unless this machine has them
    Setup(warplab_setup::Options),
}

#[derive(Args)]
struct Program {
    /// The program's first .cu or .cpp file
    file: PathBuf,
    #[command(flatten)]
    cuda: CudaOptions,
    #[command(flatten)]
    options: RunOptions,
    /// The program's own arguments
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

impl Program {
    fn run(&self) -> Result<ExitCode> {
        cuda::run(&self.file, &self.cuda, &self.options, &self.arguments)
    }
}

fn main() -> ExitCode {
    terminal::exit_code(run())
}

fn run() -> Result<ExitCode> {
    cuda::act_as_program_if_asked()?;
    match Command::try_parse().unwrap_or_else(|error| CudaOptions::with_tip(error).exit()) {
        Command::Run(program) => {
            // Ctrl-C is for the compiler or the program. What was found until then is still shown.
            ctrlc::set_handler(|| {})?;
            program.run()
        }
        Command::Setup(options) => warplab_setup::run(&options).map(|()| ExitCode::SUCCESS),
        Command::Watch(program) => on_each_save(
            || program.cuda.sources(&program.file),
            || {
                terminal::exit_code(program.run());
                Ok(Some(program.file.display().to_string()))
            },
        ),
    }
}
