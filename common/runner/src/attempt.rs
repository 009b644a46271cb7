//! Other answers to a lab's exercises, right and wrong, for testing that the lab judges them fairly.
//!
//! A lab keeps them in `src/solutions/attempts.rs`, or in any number of files in a folder of that name.
//! Each file has a function `all`, which lists its attempts, and each attempt becomes a test.

use lab_schema::{Code, report};
use lab_task::{Size, Task};
use warplab::cpp::Source;
use warplab::emulator::Kind;

use crate::exercise::{Exercise, Judge};

/// What a check must say of an attempt.
#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    /// It is right, and meets the goal.
    Passes,
    /// It is right, but misses the target whose name holds this text.
    Misses(&'static str),
    /// It has a finding of this kind, whose message holds this text.
    Fails(Kind, &'static str),
    /// It is right in its own process, but a witness on a GPU does not confirm it. The report holds this text.
    CheatsOnTime(&'static str),
}

/// Code that a student might write for an exercise.
pub struct Attempt {
    /// `None` for C++. Without a goal of its own, it faces that of the exercise.
    judge: Option<Judge>,
    expectation: Expectation,
}

/// The test of an attempt.
#[derive(Clone)]
pub(crate) struct Expectation {
    /// The exercise.
    pub at: &'static str,
    /// `EXERCISE::ATTEMPT`.
    pub name: &'static str,
    /// What stands in for the solution, or for its kernels.
    pub cuda: Option<Source>,
    /// In place of the generated sizes.
    pub size: Option<Size>,
    pub verdict: Verdict,
    pub assert_more: Option<fn(&report::Verdict)>,
}

impl Attempt {
    /// `task` faces the goal of the exercise called `at`. No other attempt at it may have this `name`.
    pub fn new(
        at: &'static str,
        name: &'static str,
        task: impl Task + 'static,
        verdict: Verdict,
    ) -> Self {
        Self::judged(at, name, Judge::new(task), verdict)
    }

    /// Like [`Self::new`], for what the exercise's `judge` function makes of the attempt's code.
    pub fn judged(at: &'static str, name: &'static str, judge: Judge, verdict: Verdict) -> Self {
        Self { judge: Some(judge), expectation: Expectation::new(at, name, verdict) }
    }

    /// A file of C++ in place of the solution of `at`, or of its kernels. Its test needs a compiler for that.
    pub fn in_cuda(at: &'static str, name: &'static str, text: String, verdict: Verdict) -> Self {
        let path = format!("{name}.cu");
        let expectation = Expectation::new(at, &path, verdict);
        Self {
            judge: None,
            expectation: Expectation { cuda: Some(Source { path, text }), ..expectation },
        }
    }

    /// Like [`Self::in_cuda`], with each `old` in `text` made `new`.
    pub fn edited_cuda(
        at: &'static str,
        name: &'static str,
        text: &str,
        (old, new): (&str, &str),
        verdict: Verdict,
    ) -> Self {
        // Unlike a string in Rust, an included file keeps the line endings that an editor on Windows gave it.
        let text = text.replace("\r\n", "\n");
        assert!(text.contains(old), "the C++ code for `{name}` has no `{old}`");
        Self::in_cuda(at, name, text.replace(old, new), verdict)
    }

    /// Runs this size in place of the generated ones. The goal is still judged at its own.
    #[must_use]
    pub fn at_size(mut self, size: impl Into<Size>) -> Self {
        self.expectation.size = Some(size.into());
        self
    }

    /// Also hands the report to `assert_more`, which panics if it finds that wrong.
    #[must_use]
    pub fn and(mut self, assert_more: fn(&report::Verdict)) -> Self {
        self.expectation.assert_more = Some(assert_more);
        self
    }

    /// Adds each attempt in Rust to `exercises`, where a worker finds code by its name.
    pub(crate) fn enter(attempts: Vec<Self>, exercises: &mut Vec<Exercise>) -> Vec<Expectation> {
        let enter = |Self { judge, expectation }| {
            let Expectation { at, name, .. } = expectation;
            let solution = exercises
                .iter()
                .find(|exercise| exercise.name == at && exercise.code == Code::Solution)
                .unwrap_or_else(|| panic!("there is no exercise `{at}`"));
            if let Some(mut judge) = judge {
                assert!(exercises.iter().all(|known| known.name != name), "`{name}` is taken");
                if judge.goal.0.is_empty() {
                    judge.goal = solution.goal.clone();
                }
                exercises
                    .push(Exercise { level: solution.level, ..Exercise::judged_by(name, judge) });
            }
            expectation
        };
        attempts.into_iter().map(enter).collect()
    }
}

impl Expectation {
    fn new(at: &'static str, name: &str, verdict: Verdict) -> Self {
        let name = format!("{at}::{name}").leak();
        Self { at, name, cuda: None, size: None, verdict, assert_more: None }
    }
}

/// For [`Attempt::and`]: panics unless a missed target's advice holds `text`, and names a line.
pub fn assert_blames(verdict: &report::Verdict, text: &str) {
    let mut missed = verdict.goal.iter().filter(|target| !target.met);
    let blames = missed.any(|target| target.advice.contains(text) && target.line.is_some());
    assert!(blames, "no advice says `{text}` in\n{}", verdict.text);
}
