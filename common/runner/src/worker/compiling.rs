//! C++ is compiled by a worker, so that a sandbox holds the compiler too. The runner keeps the result, and
//! hands it to each later worker.

use std::ffi::OsString;
use std::{env, fs};

use lab_schema::report::{Lack, Need};
use serde::{Deserialize, Serialize};
use warplab::cpp::host::Library;
use warplab::cpp::{self, Options, Program, Refusal, Source, Target};
use warplab_system::Killed;

/// The C++ files of one exercise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Files {
    /// Each stands in for the kernels of a Rust file. The exercise's own is the first.
    Kernels(Vec<(String, Source)>),
    /// One with host code, and the functions that the judge may call.
    Host(Source, Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub files: Files,
    pub options: Options,
    pub target: Target,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Compiled {
    /// A file that the exercise only needs may be refused. Its Rust twin then runs.
    Kernels(Vec<(String, Result<Program, Refusal>)>),
    Host(Library),
}

/// What a [`Job`] came to, on a machine that can compile it.
pub type Built = Result<Compiled, Refusal>;

impl Job {
    /// `folder` is a name among the temporary files, which in a sandbox lie elsewhere than the runner's.
    pub fn run(self, folder: OsString) -> Result<Built, Lack> {
        let Self { files, options, target } = self;
        match files {
            Files::Host(source, functions) => {
                let folder = env::temp_dir().join(folder);
                let library = (fs::create_dir_all(&folder).map_err(Into::into))
                    .and_then(|()| Library::build(source, &functions, &options, target, &folder));
                Ok(whose_fault(library)?.map(Compiled::Host))
            }
            Files::Kernels(files) => {
                let mut programs = Vec::new();
                for (rust_file, source) in files {
                    // A needed file that has passed the emulator's compile may be for a newer card.
                    match whose_fault(Program::build(source, &options, target))? {
                        Err(refusal) if programs.is_empty() => return Ok(Err(refusal)),
                        Err(refusal @ Refusal::Faulty(_)) if target == Target::Emulator => {
                            return Ok(Err(refusal));
                        }
                        program => programs.push((rust_file, program)),
                    }
                }
                Ok(Ok(Compiled::Kernels(programs)))
            }
        }
    }
}

/// Tells a fault of the machine from one of the code.
fn whose_fault<T>(result: warplab::Result<T>) -> Result<Result<T, Refusal>, Lack> {
    result.map(Ok).or_else(|error| match error.cause().downcast_ref::<Refusal>() {
        Some(refusal) => Ok(Err(refusal.clone())),
        None => {
            let needs = if error.cause().is::<Killed>() { Need::Resources } else { Need::Compiler };
            Err(Lack { needs, message: format!("{:#}", error.cause()) })
        }
    })
}

impl Compiled {
    /// Uses it for the rest of the process.
    pub fn install(self) -> warplab::Result<()> {
        match self {
            Self::Host(library) => library.install(),
            Self::Kernels(programs) => programs.into_iter().try_for_each(|(rust_file, program)| {
                program.map_or(Ok(()), |program| cpp::install(&rust_file, program))
            }),
        }
    }

    /// Why the C++ twin of `rust_file` is not used, if it has one.
    pub fn refusal_of(&self, rust_file: &str) -> Option<&Refusal> {
        let Self::Kernels(programs) = self else { return None };
        programs.iter().find(|(file, _)| file == rust_file)?.1.as_ref().err()
    }
}
