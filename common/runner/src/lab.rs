//! A lab, and what its commands are given.

use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use clap::ValueEnum;
use lab_schema::{Code, Level, Status};
use warplab::emulator::Config;
use warplab::{BoundsChecks, Session};

use crate::attempt::Attempt;
use crate::check::{Gpu, Inputs, Settings};
use crate::exercise::Exercise;
use crate::heading::Heading;
use crate::sources::Sources;
use crate::test::Test;

/// A lab's program.
#[non_exhaustive]
pub struct Lab {
    /// The package's name.
    pub name: &'static str,
    /// Its code, for reports to quote.
    pub sources: Sources,
    /// Whether its kernels were compiled to PTX, which takes `rust-src`.
    pub has_gpu_code: bool,
    /// The exercises that were compiled in.
    pub exercises: Vec<Exercise>,
    /// What `bench` prints below its tables, if no exercise stopped it.
    pub bench_epilogue: Option<fn(&Context<'_>) -> anyhow::Result<String>>,
    /// In a build for `cargo test`: which levels' features are on.
    pub(crate) test_features: Option<[bool; 3]>,
    /// In such a build: other answers, right and wrong.
    pub(crate) attempts: Vec<Attempt>,
    /// And the tests that would give a solution away.
    pub(crate) solution_tests: fn(&'static Self) -> Vec<Test>,
}

impl Lab {
    #[doc(hidden)]
    pub fn new(name: &'static str, sources: Sources, has_gpu_code: bool) -> Self {
        Self {
            name,
            sources: sources.of_worker(),
            has_gpu_code,
            exercises: Vec::new(),
            bench_epilogue: None,
            test_features: None,
            attempts: Vec::new(),
            solution_tests: |_| Vec::new(),
        }
    }

    #[doc(hidden)]
    pub fn with_catalog(
        mut self,
        catalog: &[[&str; 4]],
        tables: Vec<(Code, Vec<Exercise>)>,
        test_features: Option<[bool; 3]>,
    ) -> Self {
        for (code, table) in tables {
            let folder = if code == Code::Solution { "src/solutions" } else { "src" };
            // A test build holds every level, so nothing in the catalog may be missing from it.
            assert!(
                test_features.is_none() || table.len() == catalog.len(),
                "table.rs and exercises.toml differ"
            );
            for exercise in table {
                let entry = catalog.iter().find(|[name, ..]| *name == exercise.name);
                let [_, level, file, manual] =
                    entry.unwrap_or_else(|| panic!("`{}` is not in exercises.toml", exercise.name));
                let level = Level::from_str(level, false).expect("the build script checked it");
                self.exercises.push(Exercise {
                    level,
                    code,
                    file: format!("{}/{folder}/{file}", self.name),
                    manual: format!("{}/{manual}", self.name),
                    ..exercise
                });
            }
        }
        Self { test_features, ..self }
    }

    #[doc(hidden)]
    pub fn with_tests(self, solution_tests: fn(&'static Self) -> Vec<Test>) -> Self {
        Self { solution_tests, ..self }
    }

    /// Adds answers whose verdicts the lab's tests check.
    #[must_use]
    pub fn with_attempts(mut self, attempts: Vec<Attempt>) -> Self {
        self.attempts.extend(attempts);
        self
    }
}

/// What the options before a command came to.
#[non_exhaustive]
pub struct Context<'a> {
    /// The lab.
    pub lab: &'a Lab,
    /// The exercises that the features and `--exercise` chose: at least one.
    pub exercises: Vec<&'a Exercise>,
    /// The seed, the GPU and the limits.
    pub settings: Settings,
    /// Whose code runs, and on what.
    pub heading: Heading,
    /// From `--size`, `--values`, `--variant` and `--input`.
    pub inputs: Inputs,
    /// Whether `--json` was given.
    pub json: bool,
    /// Whether `--strict` was given.
    pub strict: bool,
}

impl Context<'_> {
    /// A session in this process, on the GPU if there is one: for a command that runs the course's own
    /// code. The student's code belongs in a worker, through [`crate::check::Trials`].
    pub fn session(&self) -> Result<Session> {
        match &self.settings.gpu {
            Some(gpu) => Session::gpu(gpu.ordinal, BoundsChecks::On),
            None => Session::emulated(Config { seed: self.settings.seed, ..Config::default() }),
        }
        .map_err(warplab::Error::into_anyhow)
    }

    /// The GPU, for a command that needs one.
    pub fn require_gpu(&self, command: &str) -> Result<&Gpu> {
        let why =
            self.heading.why_no_gpu.as_deref().unwrap_or("the back end is set to the emulator");
        self.settings.gpu.as_ref().with_context(|| format!("`{command}` needs a GPU, and {why}"))
    }

    /// The exit status for these verdicts.
    pub fn exit_code(&self, statuses: impl IntoIterator<Item = Status>) -> ExitCode {
        let is_failure =
            |status| status == Status::Failed || self.strict && status != Status::Passed;
        if statuses.into_iter().any(is_failure) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }

    pub(crate) fn require_one_exercise(&self, option: &str) -> Result<()> {
        ensure!(
            self.exercises.len() == 1,
            "`{option}` is for one exercise; choose it with `--exercise`, from {}",
            self.exercises.iter().map(|exercise| exercise.name).collect::<Vec<_>>().join(", ")
        );
        Ok(())
    }
}
