//! The tests that every exercise and every solution gets.

use anyhow::{Result, bail, ensure};
use lab_schema::{Code, Status};
use lab_task::{Case, Values};
use warplab::emulator::{Kind, Site};

use super::backends::settings;
use crate::check::{Inputs, Place, Plan, Settings, Trials, check};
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
            is_right(lab, exercise, &settings()?)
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
    }
    tests
}

/// A solution must pass. An exercise must only not be wrong.
fn is_right(lab: &Lab, exercise: &Exercise, settings: &Settings) -> Result<Option<Skipped>> {
    let mut plan = Plan::new(exercise, &Inputs::default(), settings)?;
    plan.timed = None;
    let outcome = check(exercise, &plan, settings)?;
    match (outcome.status, exercise.code) {
        (Status::Passed, _) => Ok(None),
        (Status::Todo, Code::Exercise) => {
            Ok(Some(Skipped(format!("todo: {} is not finished", exercise.file))))
        }
        (Status::Slow, Code::Exercise) => {
            Ok(Some(Skipped("slow: right, but short of its goal".to_owned())))
        }
        _ => bail!("{}", render::text::outcome(lab, &outcome)),
    }
}

/// Deletes each barrier in turn. The emulator must then find a race between accesses on its two sides.
fn needs_each_barrier(lab: &Lab, exercise: &Exercise) -> Result<Option<Skipped>> {
    let settings = settings()?;
    let mut cases = Plan::new(exercise, &Inputs::default(), &settings)?.emulated;
    cases.push(Case::new(exercise.task.sizes().measured, Values::Random, settings.seed));
    cases.dedup_by(|case, previous| case.size == previous.size);
    let mut trials = Trials::new(exercise, &settings);

    let mut barriers = Vec::new();
    for case in &cases {
        barriers.extend(
            trials
                .run(case, Place::Emulator)?
                .report
                .kernels
                .into_iter()
                .flat_map(|kernel| kernel.barriers),
        );
    }
    barriers.sort();
    barriers.dedup();
    if barriers.is_empty() {
        return Ok(Some(Skipped("it has no barrier".to_owned())));
    }

    for barrier in barriers {
        trials.config.deleted_barrier = Some(barrier.clone());
        let mut runs = cases.iter().map(|case| trials.run(case, Place::Emulator));
        let failed = runs
            .find(|trial| !trial.as_ref().is_ok_and(crate::check::Trial::passed))
            .transpose()?;
        let Some(failed) = failed else {
            bail!("it still passes without the barrier at {barrier}")
        };
        let is_named = failed.findings.iter().any(|finding| match &finding.labels[..] {
            [later, earlier] => {
                finding.kind == Kind::DataRace
                    && lies_between(lab, &earlier.site, &barrier, &later.site)
            }
            _ => false,
        });
        ensure!(
            is_named,
            "without the barrier at {barrier}, no race points at its two sides: {:#?}",
            failed.findings
        );
    }
    Ok(None)
}

/// Whether a thread passes `barrier` on its way from `earlier` to `later`, perhaps round a loop. Line
/// numbers can only tell within one function; an access in another must merely be in the lab's code.
fn lies_between(lab: &Lab, earlier: &Site, barrier: &Site, later: &Site) -> bool {
    let function_of = |site: &Site| {
        let before = lab.sources.get(&site.file)?.lines().take(site.line as usize).enumerate();
        let starts =
            before.filter(|(_, line)| line.split_whitespace().take(2).any(|word| word == "fn"));
        Some((site.file.clone(), starts.last()?.0))
    };
    let [from, here, to] = [earlier, barrier, later].map(function_of);
    if from != here || to != here {
        return from.is_some() && to.is_some();
    }
    let (is_after, is_before) = (earlier.line < barrier.line, barrier.line < later.line);
    if earlier.line < later.line { is_after && is_before } else { is_after || is_before }
}
