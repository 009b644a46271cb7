//! Other answers to a lab's exercises, right and wrong, for testing that the lab judges them fairly.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use warplab::emulator::Kind;

use crate::check::{Inputs, Plan, Status, check};
use crate::harness::{self, Test};
use crate::runner::NoCommands;
use crate::{Exercise, Lab, Task, worker};

/// What the emulator must say of an attempt.
#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    /// It is right, and meets the goal.
    Passes,
    /// It is right, but misses the target whose name holds this text.
    Misses(&'static str),
    /// It has a finding of this kind, whose message holds this text.
    Fails(Kind, &'static str),
}

/// Code that a student might write for an exercise.
pub struct Attempt {
    at: &'static str,
    code: Exercise,
    verdict: Verdict,
}

impl Attempt {
    /// `task` faces the goal of the exercise called `at`. `name` must be unique in the lab.
    pub fn new(
        at: &'static str,
        name: &'static str,
        task: impl Task + 'static,
        verdict: Verdict,
    ) -> Self {
        Self { at, code: Exercise::new(name, task), verdict }
    }
}

impl Lab {
    /// Like [`Self::main`] in a build for `cargo test`, with a test of each attempt's verdict.
    pub fn main_with_attempts(mut self, attempts: Vec<Attempt>) -> ExitCode {
        let (own, mut expected) = (self.exercises.len(), Vec::new());
        for Attempt { at, code, verdict } in attempts {
            let exercise = self.exercises.iter().find(|exercise| exercise.name == at);
            let goal =
                exercise.unwrap_or_else(|| panic!("there is no exercise `{at}`")).goal.clone();
            expected.push((format!("attempt::{at}::{}", code.name), verdict));
            self.exercises.push(code.with_goal(goal));
        }
        // A worker must know the attempts, but the lab's own tests must not take them for exercises.
        worker::serve_if_asked(&self);
        let tests = self.exercises.drain(own..).zip(expected);
        let tests =
            tests.map(|(code, (name, verdict))| Test::new(name, move || gets(&code, verdict)));
        let tests = tests.collect();
        self.main_with_tests(|command: NoCommands, _| match command {}, || tests)
    }
}

fn gets(code: &Exercise, verdict: Verdict) -> Result<()> {
    let settings = harness::settings()?;
    let outcome = check(code, &Plan::new(code, &Inputs::default(), &settings)?, &settings)?;
    let (status, findings) = (outcome.status, outcome.findings());
    let missed: Vec<_> = outcome.goal.iter().filter(|target| !target.met).collect();
    let is_as_expected = match verdict {
        Verdict::Passes => status == Status::Passed,
        Verdict::Misses(text) => {
            status == Status::Slow && missed.iter().any(|target| target.name.contains(text))
        }
        Verdict::Fails(kind, text) => {
            findings.iter().any(|finding| finding.kind == kind && finding.message.contains(text))
        }
    };
    ensure!(is_as_expected, "expected {verdict:?}, but it is {status}: {findings:#?} {missed:#?}");
    Ok(())
}
