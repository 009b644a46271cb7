//! The tests of the two other forms of an exercise's code: its file in C++, and the PTX of its Rust.

use std::env;

use anyhow::{Result, bail};
use lab_schema::catalog::as_cuda;
use lab_schema::report::{Lack, Need};
use lab_schema::{Code, course_root};
use warplab::cpp::{Source, host};

use super::backends::settings;
use super::barriers;
use super::estimated::ptx_of;
use super::exercises::{as_it_should_be, is_right};
use super::timed;
use crate::check::{Inputs, Plan, Settings, Trials, check};
use crate::cpp_files;
use crate::exercise::Exercise;
use crate::lab::Lab;
use crate::test::{Skipped, Test};

/// If this is set, these tests run every case, and not a sample. A witness then confirms each answer, as in marking.
const THOROUGH: &str = "WARPLAB_THOROUGH";
/// Of the generated cases, a sample has so many, and the longest.
const SAMPLED_CASES: usize = 7;

pub fn tests_of_twins(lab: &'static Lab) -> Vec<Test> {
    let mut tests = Vec::new();
    for exercise in &lab.exercises {
        let name =
            |what| format!("{}::{}::{}::{what}", exercise.code, exercise.level, exercise.name);
        if exercise.code == Code::Solution {
            tests.push(Test::skippable(name("through_ptx"), move || through_ptx(lab, exercise)));
            let run = move |settings| timed::is_confirmed(lab, exercise, &settings);
            tests.push(Test::on_gpu(lab, name(timed::NAME), run));
        }
        let path = course_root().unwrap_or_default().join(as_cuda(&exercise.file));
        if !path.is_file() {
            continue;
        }
        if exercise.code == Code::Solution {
            let (name, path) = (format!("{}::{}", name("in_cpp"), timed::NAME), path.clone());
            tests.push(Test::on_gpu(lab, name, move |settings| {
                with_cpp(lab, exercise, Source::read(&path)?, settings, timed::is_confirmed)
            }));
        }
        let (emulated, on_gpu) = (path.clone(), path);
        tests.push(Test::skippable(name("in_cpp::emulated"), move || {
            with_cpp(lab, exercise, Source::read(&emulated)?, settings()?, is_sound)
        }));
        tests.push(Test::on_gpu(lab, name("in_cpp::on_a_gpu"), move |settings| {
            match settings.unfit_gpu(&*exercise.task) {
                Some(why) => Ok(Some(Skipped(why))),
                None => with_cpp(lab, exercise, Source::read(&on_gpu)?, settings, is_right),
            }
        }));
    }
    tests
}

/// Runs `test` with `source` in place of the exercise's Rust. It is skipped where that cannot be compiled.
pub(super) fn with_cpp(
    lab: &Lab,
    exercise: &Exercise,
    source: Source,
    settings: Settings,
    test: impl FnOnce(&Lab, &Exercise, &Settings) -> Result<Option<Skipped>>,
) -> Result<Option<Skipped>> {
    if !host::IS_SUPPORTED && source.host_code().is_some() && exercise.code == Code::Solution {
        return Ok(Some(Skipped("host code in C++ runs only on Linux".to_owned())));
    }
    let sources = cpp_files::quotable(lab.sources, exercise, &source)?;
    let (lab, exercise) =
        (Lab::new(lab.name, sources, lab.has_gpu_code), exercise.with_cpp(&source));
    test(&lab, exercise, &Settings { cuda: Some(source), ..settings }).or_else(|why| {
        match why.downcast_ref() {
            Some(Lack { needs: Need::Compiler, message }) => Ok(Some(Skipped(message.clone()))),
            _ => Err(why),
        }
    })
}

/// A solution must pass its goal, and need each barrier. One test does both, so that it is compiled once.
fn is_sound(lab: &Lab, exercise: &Exercise, settings: &Settings) -> Result<Option<Skipped>> {
    if exercise.code == Code::Exercise {
        return is_right(lab, exercise, settings);
    }
    let mut plan = sampled(Plan::new(exercise, &Inputs::default(), settings)?);
    // The runs for the barriers judge the sample too, so only a witness needs it twice.
    let sample =
        if is_thorough() { plan.emulated.clone() } else { std::mem::take(&mut plan.emulated) };
    let outcome = check(exercise, &plan, &as_in_marking(lab, settings))?;
    let skipped = as_it_should_be(lab, &outcome)?;
    let mut trials = Trials::new(exercise, settings);
    // The run of the measured size, which takes longest, is at hand.
    let mut cases = barriers::cases_among(&sample, exercise, settings);
    cases.retain(|case| outcome.shown.as_ref().is_none_or(|shown| shown.case != *case));
    let mut runs = trials.until_one_fails(&cases)?;
    if let Some(run) = runs.iter().find(|run| !run.passed() || !run.report.warnings.is_empty()) {
        bail!("at {:?}: {:#?} {:#?}", run.case, run.findings, run.report.warnings);
    }
    runs.extend(outcome.shown);
    barriers::delete_each(lab.sources, &mut trials, &runs).map(|_| skipped)
}

/// A witness runs the PTX.
fn through_ptx(lab: &Lab, exercise: &Exercise) -> Result<Option<Skipped>> {
    let ptx = match ptx_of(lab) {
        Ok(ptx) => ptx,
        Err(skipped) => return Ok(Some(skipped)),
    };
    let settings = Settings { ptx: Some(ptx), is_witnessed: true, ..settings()? };
    let plan = sampled(Plan::new(exercise, &Inputs::default(), &settings)?);
    as_it_should_be(lab, &check(exercise, &plan, &settings)?)
}

pub(super) fn is_thorough() -> bool {
    env::var_os(THOROUGH).is_some()
}

/// With a witness, if the tests are to be thorough.
pub(super) fn as_in_marking(lab: &Lab, settings: &Settings) -> Settings {
    match ptx_of(lab).ok().filter(|_| is_thorough()) {
        Some(ptx) => Settings { ptx: Some(ptx), is_witnessed: true, ..settings.clone() },
        None => settings.clone(),
    }
}

/// The goal's cases, and some of the others, spread from the smallest to the largest.
pub(super) fn sampled(mut plan: Plan) -> Plan {
    if !is_thorough() {
        let step = plan.emulated.len().div_ceil(SAMPLED_CASES).max(1);
        let longest = plan.emulated.iter().max_by_key(|case| case.size.iter().max()).cloned();
        plan.emulated = plan.emulated.into_iter().step_by(step).collect();
        // Some waits matter only once a loop has gone round several times.
        let longest = longest.filter(|case| !plan.emulated.contains(case));
        plan.emulated.extend(longest);
    }
    plan
}
