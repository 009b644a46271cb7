//! Whole programs in CUDA C++. `docs/cuda-programs.md` is the manual.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Error, Result, ensure};
use lab_schema::playground::{CudaOptions, RunOptions};
use warplab::emulator::Config;
use warplab_runtime::{Build, CompileError};

use crate::report::{check_outputs, refuse};
use crate::supervise::{Runnable, supervise};

/// Names the library that a process of ours is to run in place of its own `main`, and its sources, in JSON.
const PROGRAM: &str = "WARPLAB_PROGRAM";

/// Nothing says how much work a program means to do, but the blocks of a sound kernel keep ending.
const DEFAULT_STALL_STEPS: f64 = 1e8;

/// If this process was started to be a C++ program, it runs that and exits. Each executable that calls [`run`]
/// calls this first, before it starts any thread.
pub fn act_as_program_if_asked() -> Result<()> {
    let Ok(program) = env::var(PROGRAM) else { return Ok(()) };
    let (library, sources): (PathBuf, Vec<PathBuf>) = serde_json::from_str(&program)?;
    // SAFETY: there is no other thread yet, and running the program is what this process is for.
    unsafe {
        env::remove_var(PROGRAM);
        warplab_runtime::run_main(&library, &sources).map(drop)
    }
}

/// Compiles and runs the program whose first file is `file`.
pub fn run(
    file: &Path,
    cuda: &CudaOptions,
    options: &RunOptions,
    arguments: &[OsString],
) -> Result<ExitCode> {
    check_outputs(options)?;
    let temporary = tempfile::tempdir()?;
    let program = CudaProgram::new(file, cuda, arguments, temporary.path());
    let program = program.or_else(|why| refuse(file, options, why))?;
    supervise(&program, options, &mut anstream::stderr()).map(ExitCode::from)
}

struct CudaProgram<'a> {
    build: Build,
    /// Its files and their headers.
    sources: Vec<PathBuf>,
    arguments: &'a [OsString],
    /// Where it is compiled to.
    folder: &'a Path,
}

impl<'a> CudaProgram<'a> {
    fn new(
        file: &Path,
        cuda: &'a CudaOptions,
        arguments: &'a [OsString],
        temporary: &'a Path,
    ) -> Result<Self> {
        let files = [&[file.to_owned()], &cuda.more_files[..]].concat();
        for file in &files {
            ensure!(file.is_file(), "there is no file {}", file.display());
            ensure!(
                CudaOptions::is_source(file),
                "{} is no .cu, .cpp, .cc, .cxx or .c file; the program's own arguments follow `--`",
                file.display()
            );
        }
        for folder in &cuda.include_folders {
            ensure!(folder.is_dir(), "there is no folder {}, which `-I` names", folder.display());
        }
        let folder = cuda.keep.as_deref().unwrap_or(temporary);
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let build = Build {
            files,
            include_folders: cuda.include_folders.clone(),
            definitions: cuda.definitions.clone(),
            nvcc_options: cuda.nvcc_options.clone(),
            is_program: true,
        };
        Ok(Self { build, sources: cuda.sources(file), arguments, folder })
    }

    /// What `compile` makes in a folder. One from an earlier run is used if nothing has changed since.
    fn compiled(
        &self,
        target: &str,
        compile: impl FnOnce(&Path) -> Result<PathBuf>,
    ) -> Result<PathBuf> {
        let folder = self.folder.join(format!("warplab-{target}"));
        let mut digest = DefaultHasher::new();
        let texts: Vec<_> = self.sources.iter().map(|path| fs::read(path).ok()).collect();
        let places = (env::current_dir()?, std::path::absolute(&folder)?);
        (format!("{:?}", self.build), self.build.recipe(), texts, places).hash(&mut digest);
        let (stamp, digest) = (folder.join("stamp"), format!("{:x} ", digest.finish()));
        let kept = fs::read_to_string(&stamp).ok();
        let kept = kept.and_then(|stamp| Some(PathBuf::from(stamp.strip_prefix(&digest)?)));
        if let Some(kept) = kept.filter(|kept| kept.is_file()) {
            return Ok(kept);
        }
        fs::create_dir_all(&folder)?;
        fs::write(&stamp, "")?;
        let made = compile(&folder).map_err(|why| self.explain(why))?;
        fs::write(stamp, digest + &made.to_string_lossy())?;
        Ok(made)
    }

    /// Shows what the compilers said.
    fn explain(&self, why: Error) -> Error {
        let Some(refusal) = why.downcast_ref::<CompileError>() else { return why };
        let _ = writeln!(anstream::stderr(), "{}", refusal.output.trim_end());
        match refusal.unsupported() {
            Some(unsupported) => Error::msg(unsupported),
            None => why.context(format!("{} does not compile", self.file().display())),
        }
    }

    fn command(&self, executable: PathBuf) -> Command {
        let mut command = Command::new(executable);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, self.file().with_extension(""));
        command.args(self.arguments);
        command
    }
}

impl Runnable for CudaProgram<'_> {
    fn file(&self) -> &Path {
        &self.build.files[0]
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.sources.clone()
    }

    fn has_gpu_code(&self) -> bool {
        true
    }

    fn config(&self, max_steps: Option<f64>) -> Config {
        let stall_limit = max_steps.unwrap_or(DEFAULT_STALL_STEPS) as u64;
        Config {
            step_limit: u64::MAX,
            stall_limit,
            absent_lanes_are_zero: true,
            ..Config::default()
        }
    }

    fn in_emulator(&self) -> Result<Command> {
        let library = self.compiled("emulator", |folder| self.build.for_emulator(folder))?;
        let mut command = self.command(env::current_exe()?);
        command.env(PROGRAM, serde_json::to_string(&(library, &self.sources))?);
        Ok(command)
    }

    fn on_gpu(&self, sm_version: u32) -> Result<Command> {
        let compile = |folder: &Path| self.build.program_for_gpu(folder, sm_version);
        Ok(self.command(self.compiled(&format!("sm_{sm_version}"), compile)?))
    }
}
