//! Runs the `crossover` exercise on a GPU, at each length.

use anyhow::{Context as _, Result};
use common::check::{Inputs, Outcome, Place, Plan, Settings, Status, Trials, check};
use common::{Case, Context, Exercise, Size};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::measurements::{Measurements, Row};
use crate::judge::packing::unpack;

pub enum Measured<'a> {
    Times(Measurements),
    /// An exercise that the times rest on did not pass.
    Stopped(Box<Outcome<'a>>),
}

/// From 1K to 100M, two to a decade.
fn lengths() -> impl Iterator<Item = usize> {
    (3..8).flat_map(|power| [1, 3].map(|digit| digit * 10usize.pow(power))).chain([100_000_000])
}

pub fn is_possible(context: &Context<'_>) -> bool {
    context.settings.gpu.is_some() && exercise(context, "crossover").is_ok()
}

pub fn measure<'a>(context: &Context<'a>) -> Result<Measured<'a>> {
    let gpu = context.require_gpu("crossover").context("cannot measure")?;
    let (stopwatch, crossover) = (exercise(context, "stopwatch")?, exercise(context, "crossover")?);
    let cases = cases(crossover, context)?;

    // The times of code that does not wait, or that copies too much, would mean nothing.
    let mut emulator_only = context.settings.clone();
    emulator_only.gpu = None;
    for exercise in [stopwatch, crossover] {
        let plan = Plan::new(exercise, &Inputs::default(), &emulator_only)?;
        let outcome = check(exercise, &plan, &emulator_only)?;
        if outcome.status != Status::Passed {
            return Ok(Measured::Stopped(Box::new(outcome)));
        }
    }

    let (mut trials, mut rows) = (Trials::new(crossover, &context.settings), Vec::new());
    for case in cases {
        let trial = trials.run(&case, Place::TimedGpu { with_peer: false })?;
        let Some(answer) = trial.answer.as_ref().filter(|_| trial.passed()) else {
            return Ok(Measured::Stopped(Box::new(Outcome::of_stopped(crossover, trial))));
        };
        rows.push(Row { elements: case.size[0], times: unpack(answer)? });
    }
    let measurements = Measurements { gpu: gpu.info.name.clone(), cpu: cpu_name(), rows };
    measurements.check().context("the stopwatch gave no usable times")?;
    Ok(Measured::Times(measurements))
}

fn exercise<'a>(context: &Context<'a>, name: &str) -> Result<&'a Exercise> {
    let found = context.lab.exercises.iter().find(|exercise| exercise.name == name);
    found.context("measuring runs the advanced level's code, so it needs `--features advanced`")
}

/// The shortest first. A small machine skips the usual lengths that it cannot hold.
fn cases(crossover: &Exercise, context: &Context<'_>) -> Result<Vec<Case>> {
    let plan = |sizes: Vec<Size>, settings: &Settings| {
        Plan::new(crossover, &Inputs { sizes, ..Inputs::default() }, settings)
            .map(|plan| plan.on_gpu)
    };
    let mut cases = Vec::new();
    if context.inputs.sizes.is_empty() {
        for len in lengths() {
            match plan(vec![[len].into()], &context.settings) {
                Ok(planned) => cases.extend(planned),
                Err(why) => eprintln!("skipped: {why:#}"),
            }
        }
    } else {
        cases = plan(context.inputs.sizes.clone(), &context.settings)?;
    }
    cases.sort_by_key(|case| case.size[0]);
    cases.dedup();
    Ok(cases)
}

fn cpu_name() -> String {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let brand = system.cpus().first().map(|cpu| cpu.brand().trim());
    brand.filter(|brand| !brand.is_empty()).unwrap_or("an unnamed CPU").to_owned()
}
