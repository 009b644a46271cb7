//! One test, and how a list of them is run.

use std::process::ExitCode;

use anyhow::Result;
use lab_schema::terminal;
use libtest_mimic::{Arguments, Completion, Failed};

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
}

/// Runs `tests` as the command line says.
pub fn run(tests: Vec<Test>) -> ExitCode {
    libtest_mimic::run(&Arguments::from_args(), tests.into_iter().map(|test| test.0).collect())
        .exit_code()
}
