//! Lazy and wrong answers. Each faces its exercise's own checks, and must get the right verdict.

mod host;
mod kernels;

use anyhow::{Result, ensure};
use common::check::{Inputs, Plan, Status, check};
use common::harness::{self, Test};
use common::{Exercise, Lab, Task};

/// An answer, and the verdict that it deserves.
struct Flawed {
    /// `exercise::flaw`.
    name: &'static str,
    task: Box<dyn Task>,
    status: Status,
    /// Part of the missed target's name, or of the finding's message.
    reason: &'static str,
}

fn slow(name: &'static str, task: impl Task + 'static, reason: &'static str) -> Flawed {
    Flawed { name, task: Box::new(task), status: Status::Slow, reason }
}

fn failed(name: &'static str, task: impl Task + 'static, reason: &'static str) -> Flawed {
    Flawed { name, task: Box::new(task), status: Status::Failed, reason }
}

fn all() -> impl Iterator<Item = Flawed> {
    kernels::answers().into_iter().chain(host::answers())
}

impl Flawed {
    /// The real exercise, with this answer in the solution's place.
    fn into_exercise(self) -> Exercise {
        let is_answered = |exercise: &Exercise| self.name.split("::").next() == Some(exercise.name);
        let mut exercise = super::table::exercises()
            .into_iter()
            .find(is_answered)
            .expect("its name starts with an exercise's");
        (exercise.name, exercise.task) = (self.name, self.task);
        exercise
    }

    fn gets_its_verdict(self) -> Result<()> {
        let (status, reason, settings) = (self.status, self.reason, harness::settings()?);
        let exercise = self.into_exercise();
        let outcome =
            check(&exercise, &Plan::new(&exercise, &Inputs::default(), &settings)?, &settings)?;
        let missed = outcome.goal.iter().filter(|target| !target.met).map(|target| target.name);
        let findings = outcome.findings().iter().map(|finding| finding.message.as_str());
        let reasons: Vec<_> = missed.chain(findings).collect();
        ensure!(
            outcome.status == status && reasons.iter().any(|found| found.contains(reason)),
            "it should be {status} for `{reason}`, and is {} for {reasons:?}",
            outcome.status
        );
        Ok(())
    }
}

/// The lab that a test's worker serves.
pub fn added_to(mut lab: Lab) -> Lab {
    lab.exercises.extend(all().map(Flawed::into_exercise));
    lab
}

pub fn tests() -> Vec<Test> {
    all()
        .map(|flawed| Test::new(format!("flawed::{}", flawed.name), || flawed.gets_its_verdict()))
        .collect()
}
