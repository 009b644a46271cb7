//! A compiled Rust program, as the supervisor runs it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use lab_supervisor::Runnable;
use warplab::emulator::Config;

/// Nothing says how much work a file means to do. This is enough for a product of two 512×512 matrices,
/// and an endless loop reaches it in seconds.
const DEFAULT_MAX_STEPS: f64 = 5e8;

/// A program that is ready to run.
pub struct Program<'a> {
    /// The source file that has its `main`.
    pub file: &'a Path,
    /// What the compiler made of it.
    pub executable: &'a Path,
    /// Whether its kernels were compiled for a GPU.
    pub has_gpu_code: bool,
    /// Its own arguments.
    pub arguments: &'a [String],
}

impl Runnable for Program<'_> {
    fn file(&self) -> &Path {
        self.file
    }

    fn sources(&self) -> Vec<PathBuf> {
        warplab_build::program_files(self.file)
    }

    fn has_gpu_code(&self) -> bool {
        self.has_gpu_code
    }

    fn config(&self, max_steps: Option<f64>) -> Config {
        Config { step_limit: max_steps.unwrap_or(DEFAULT_MAX_STEPS) as u64, ..Config::default() }
    }

    fn in_emulator(&self) -> Result<Command> {
        let mut command = Command::new(self.executable);
        command.args(self.arguments);
        Ok(command)
    }

    /// One executable serves both back ends.
    fn on_gpu(&self, _sm_version: u32) -> Result<Command> {
        self.in_emulator()
    }
}
