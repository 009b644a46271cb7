//! Compiles, supervises and debugs the student's own programs. `docs/playground.md` is its manual.

mod compile;
mod debug;
mod program;

use std::process::ExitCode;

use anyhow::Result;
use lab_schema::playground::{Request, RunOptions, Source};
pub use lab_supervisor::supervise;
use lab_supervisor::{check_outputs, cuda, refuse};
pub use program::Program;

use crate::compile::{Purpose, compile, require_main};

/// Does what `cargo lab` asks.
pub fn serve(request: Request) -> Result<ExitCode> {
    // Ctrl-C is for the compiler, the program or the debugger. What was found until then is still shown.
    ctrlc::set_handler(|| {})?;
    match request {
        Request::Run(source, options, arguments) => run(&source, &options, &arguments),
        Request::RunCuda(file, compiling, options, arguments) => {
            let arguments: Vec<_> = arguments.into_iter().map(Into::into).collect();
            cuda::run(&file, &compiling, &options, &arguments)
        }
        Request::DebugLab(program, options, arguments) => {
            debug::start(&debug::keep(program, &options)?, &options, &arguments)
        }
        Request::DebugFile(source, options, arguments) => {
            require_main(&source.file)?;
            let compiled = compile(&source, Purpose::Debug)?;
            debug::start(&compiled.executable, &options, &arguments)
        }
    }
}

fn run(source: &Source, options: &RunOptions, arguments: &[String]) -> Result<ExitCode> {
    check_outputs(options)?;
    let compiled = require_main(&source.file)
        .and_then(|()| compile(source, Purpose::Run))
        .or_else(|why| refuse(&source.file, options, why))?;
    let program = Program {
        file: &source.file,
        executable: &compiled.executable,
        has_gpu_code: compiled.has_gpu_code,
        arguments,
    };
    supervise(&program, options, &mut anstream::stderr()).map(ExitCode::from)
}
