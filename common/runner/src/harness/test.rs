//! One test, and how a list of them is run.

use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use lab_schema::terminal;
use libtest_mimic::{Arguments, Completion, Failed};

use crate::check::Settings;
use crate::gpu::find_gpu;
use crate::lab::Lab;
use crate::limits::Limits;

/// One test.
pub struct Test(libtest_mimic::Trial);

/// Why a test did not run to a verdict.
pub struct Skipped(pub String);

impl Test {
    /// A test that fails by returning an error, or by a panic.
    pub fn new(name: impl Into<String>, run: impl FnOnce() -> Result<()> + Send + 'static) -> Self {
        Self::skippable(name, || run().map(|()| None))
    }

    /// A test that may find that it cannot run, and says why.
    pub fn skippable(
        name: impl Into<String>,
        run: impl FnOnce() -> Result<Option<Skipped>> + Send + 'static,
    ) -> Self {
        Self(libtest_mimic::Trial::ignorable_test(name, || match run() {
            Ok(None) => Ok(Completion::Completed),
            Ok(Some(Skipped(reason))) => Ok(Completion::ignored_with(reason)),
            Err(error) => Err(Failed::from(terminal::plain(&format!("{error:#}")))),
        }))
    }

    /// A test that gets settings with a GPU, and is skipped where there is none. With
    /// `WARPLAB_BACKEND=gpu` it fails there instead.
    pub fn on_gpu(
        lab: &'static Lab,
        name: impl Into<String>,
        run: impl FnOnce(Settings) -> Result<Option<Skipped>> + Send + 'static,
    ) -> Self {
        Self::skippable(name, move || {
            let backend = std::env::var("WARPLAB_BACKEND").unwrap_or_default();
            if backend == "emulator" {
                return Ok(Some(Skipped(
                    "needs a GPU, and WARPLAB_BACKEND is `emulator`".to_owned(),
                )));
            }
            // One test may take most of the card's memory.
            static TURN: Mutex<()> = Mutex::new(());
            let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
            match find_gpu(lab, 0) {
                Ok(gpu) => run(Settings { gpu: Some(gpu), ..settings()? }),
                Err(why) if backend == "gpu" => Err(why),
                Err(why) => Ok(Some(Skipped(format!("needs a GPU: {why}")))),
            }
        })
    }
}

/// Runs `tests` as the command line says.
pub fn run(tests: Vec<Test>) -> ExitCode {
    libtest_mimic::run(&Arguments::from_args(), tests.into_iter().map(|test| test.0).collect())
        .exit_code()
}

/// The settings of a test in the emulator.
pub fn settings() -> Result<Settings> {
    Ok(Settings::new(Limits::from_env()?))
}
