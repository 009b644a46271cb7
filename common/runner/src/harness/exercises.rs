//! The tests that every exercise and every solution gets.

use anyhow::{Result, bail, ensure};
use lab_schema::{Code, Status};

use super::backends::settings;
use super::barriers;
use super::estimated::{is_estimated, ptx_of, skippable_with_estimates, skipped_without_estimate};
use crate::check::{Inputs, Outcome, Plan, Settings, Trial, Trials, check, check_estimates};
use crate::exercise::Exercise;
use crate::lab::Lab;
use crate::render;
use crate::test::{Skipped, Test};

/// The tests of every exercise and solution in `lab`.
pub fn tests_of(lab: &'static Lab) -> Vec<Test> {
    let mut tests = Vec::new();
    for exercise in &lab.exercises {
        let name =
            |what| format!("{}::{}::{}::{what}", exercise.code, exercise.level, exercise.name);
        tests.push(Test::skippable(name("in_the_emulator"), move || {
            // A solution's estimates have a test of their own.
            let ptx = ptx_of(lab).ok().filter(|_| exercise.code == Code::Exercise);
            is_right(lab, exercise, &Settings { ptx, ..settings()? })
        }));
        tests.push(Test::on_gpu(lab, name("on_a_gpu"), move |settings| {
            match settings.unfit_gpu(&*exercise.task) {
                Some(why) => Ok(Some(Skipped(why))),
                None => is_right(lab, exercise, &settings),
            }
        }));
        if exercise.code == Code::Solution {
            tests.push(Test::skippable(name("needs_each_barrier"), move || {
                needs_each_barrier(lab, exercise)
            }));
        }
        if exercise.code == Code::Solution && is_estimated(&exercise.goal.0, "") {
            tests.push(skippable_with_estimates(lab, &name("goal"), move |settings| {
                as_it_should_be(lab, &check_estimates(exercise, &settings)?)
            }));
        }
    }
    tests
}

/// A solution must pass. An exercise must only not be wrong.
pub(super) fn is_right(
    lab: &Lab,
    exercise: &Exercise,
    settings: &Settings,
) -> Result<Option<Skipped>> {
    let mut plan = Plan::new(exercise, &Inputs::default(), settings)?;
    (plan.timed, plan.saves_estimates) = (None, true);
    as_it_should_be(lab, &check(exercise, &plan, settings)?)
}

pub(super) fn as_it_should_be(lab: &Lab, outcome: &Outcome<'_>) -> Result<Option<Skipped>> {
    match (outcome.status, outcome.exercise.code) {
        (Status::Passed, Code::Exercise) => Ok(skipped_without_estimate(outcome)),
        (Status::Passed, Code::Solution) if outcome.warnings.is_empty() => {
            Ok(skipped_without_estimate(outcome))
        }
        (Status::Todo, Code::Exercise) => {
            Ok(Some(Skipped(format!("todo: {} is not finished", outcome.file()))))
        }
        (Status::Slow, Code::Exercise) => {
            Ok(Some(Skipped("slow: right, but short of its goal".to_owned())))
        }
        _ => bail!("{}", render::text::outcome(lab, outcome)),
    }
}

fn needs_each_barrier(lab: &Lab, exercise: &Exercise) -> Result<Option<Skipped>> {
    let settings = settings()?;
    let generated = Plan::new(exercise, &Inputs::default(), &settings)?.emulated;
    let mut trials = Trials::new(exercise, &settings);
    let runs = trials.until_one_fails(&barriers::cases_among(&generated, exercise, &settings))?;
    ensure!(runs.iter().all(Trial::passed), "it fails with all its barriers");
    let count = barriers::delete_each(lab.sources, &mut trials, &runs)?;
    Ok((count == 0).then(|| Skipped("it has no barrier".to_owned())))
}
