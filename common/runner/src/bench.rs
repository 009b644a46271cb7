//! The `bench` command.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use lab_schema::output;
use warplab::NoEstimate;
use warplab::estimate::Estimate;

use crate::check::{Inputs, Outcome, Pace, Place, Plan, Settings, Trials, check};
use crate::checklist::{Deed, Mark, Notebook};
use crate::exercise::Exercise;
use crate::lab::Context;
use crate::render::{self, Row};
use lab_task::{Case, Size, Values};

pub fn run(
    context: &Context<'_>,
    checks_first: bool,
    json_file: Option<&Path>,
) -> Result<ExitCode> {
    json_file.map_or(Ok(()), |path| output::check_for(path, output::JSON))?;
    let gpu = context.settings.gpu.as_ref();
    if context.settings.ptx.is_none() && context.settings.cuda.is_none() {
        context
            .require_gpu("bench")
            .with_context(|| format!("no time can be estimated: {}", NoEstimate::NoPtx))?;
    }
    let mut work = Vec::new();
    for &exercise in &context.exercises {
        if let Some(why) = context.settings.unfit_gpu(&*exercise.task) {
            eprintln!("`{}` is skipped: {why}", exercise.name);
            continue;
        }
        let (sizes, is_users_own) = (exercise.task.sizes(), !context.inputs.sizes.is_empty());
        // A bad `--variant` is refused here, before anything is timed.
        let variant = context.inputs.variant.clone();
        Plan::new(exercise, &Inputs { variant, ..Inputs::default() }, &context.settings)?;
        let fits = |size: &Size| {
            let (limits, cost) = (&context.settings.limits, exercise.task.cost(size));
            gpu.map_or_else(
                || limits.admit_to_estimate(&cost),
                |gpu| limits.admit_to_gpu(&cost, &gpu.info),
            )
        };
        let mut chosen = Vec::new();
        for size in if is_users_own { &context.inputs.sizes } else { &sizes.bench } {
            match sizes.accept(size).and_then(|size| fits(&size).map(|()| size)) {
                Ok(size) => chosen.push(size),
                Err(why) if is_users_own => {
                    return Err(why)
                        .with_context(|| format!("`{}` cannot run {size}", exercise.name));
                }
                Err(why) => eprintln!("`{}` skips {size}: {why}", exercise.name),
            }
        }
        work.extend((!chosen.is_empty()).then_some((exercise, chosen)));
    }
    ensure!(!work.is_empty(), "these exercises have no benchmark");

    let say = |text: String| {
        if !context.json {
            render::print(&text)
        }
    };
    say(context.heading.text());
    if gpu.is_none() {
        say(format!(
            "These times are estimates for {}, not measurements.",
            render::estimate::card(context.settings.card)
        ));
    }
    let (mut rows, mut estimates, mut stopped) = (Vec::new(), Vec::new(), Vec::new());
    for (exercise, sizes) in work {
        let first = rows.len();
        let fault = if checks_first { first_fault(context, exercise)? } else { None };
        let outcome = match (fault, gpu) {
            (None, Some(_)) => measure(context, exercise, sizes, &mut rows)?,
            (None, None) => {
                let found = estimate(context, exercise, sizes)?;
                let file =
                    context.settings.cuda.as_ref().map_or(&exercise.file, |source| &source.path);
                say(render::estimate::table(exercise, file, &found));
                estimates.extend(
                    found.into_iter().map(|(size, estimate)| (exercise.name, size, estimate.ok())),
                );
                None
            }
            (fault, _) => fault,
        };
        if let Some((last, gpu)) = rows[first..].last().zip(gpu) {
            say(render::bench::table(exercise, &rows[first..], &gpu.info));
            if outcome.is_none() {
                let notebook = Notebook::of(context.lab, exercise, &context.settings);
                notebook.note(Deed::Compared, &Mark::of_comparison(last, &gpu.info));
            }
        }
        if let Some(outcome) = outcome {
            say(render::text::outcome(context.lab, &outcome));
            stopped.push(outcome);
        }
    }
    let (lab, heading, seed) = (context.lab, &context.heading, context.settings.seed);
    let json = match gpu {
        Some(_) => render::json::bench(lab, heading, seed, &rows, &stopped),
        None => render::json::estimated_bench(lab, heading, seed, &estimates, &stopped),
    };
    json_file.map_or(Ok(()), |path| output::write(path, json.as_bytes()))?;
    if context.json {
        render::print(&json);
    } else if let Some(epilogue) =
        context.lab.bench_epilogue.filter(|_| stopped.is_empty() && context.settings.cuda.is_none())
    {
        render::print(&epilogue(context)?);
    }
    Ok(context.exit_code(stopped.iter().map(|outcome| outcome.status)))
}

/// A time means nothing for racy code, and an endless kernel is better met in the emulator. C++ may need
/// what the emulator lacks, so it faces the same small cases on the GPU too.
fn first_fault<'a>(context: &Context<'_>, exercise: &'a Exercise) -> Result<Option<Outcome<'a>>> {
    let gpu = context.settings.gpu.clone().filter(|_| context.settings.cuda.is_some());
    let settings = Settings { gpu, ..context.settings.clone() };
    let mut plan = Plan::new(exercise, &Inputs::default(), &settings)?;
    plan.keep_small();
    Ok(Some(check(exercise, &plan, &settings)?).filter(|outcome| !outcome.is_right()))
}

fn case_at(context: &Context<'_>, exercise: &Exercise, size: Size) -> Result<Case> {
    let case =
        Case::new(size, context.inputs.values.unwrap_or(Values::Random), context.settings.seed);
    Ok(case.in_variant(context.inputs.one_variant(&*exercise.task)?))
}

fn estimate(
    context: &Context<'_>,
    exercise: &Exercise,
    sizes: Vec<Size>,
) -> Result<Vec<(Size, Result<Estimate, NoEstimate>)>> {
    let mut trials = Trials::new(exercise, &context.settings);
    let at = |size: Size| {
        Ok((
            size.clone(),
            trials.estimate_on(context.settings.card, &case_at(context, exercise, size)?)?,
        ))
    };
    sizes.into_iter().map(at).collect()
}

/// Adds a row for each size. Returns the outcome that stopped it, if one did.
fn measure<'a>(
    context: &Context<'_>,
    exercise: &'a Exercise,
    sizes: Vec<Size>,
    rows: &mut Vec<Row>,
) -> Result<Option<Outcome<'a>>> {
    let gpu = &context.require_gpu("bench")?.info;
    if let Err(why) = exercise.task.prepare_peer(gpu) {
        eprintln!("`{}` is timed without its peer: {why:#}", exercise.name);
    }
    let mut trials = Trials::new(exercise, &context.settings);
    for size in sizes {
        let case = case_at(context, exercise, size)?;
        let last = rows.last().filter(|row| row.name == exercise.name);
        if let Some(Row { cost, timing, .. }) = last.filter(|_| context.inputs.sizes.is_empty())
            && let longest = timing.milliseconds.max(timing.peer_milliseconds.unwrap_or(0.0))
            && let Some(milliseconds) =
                Pace::of(gpu).milliseconds_if_too_long(&exercise.task.cost_of(&case), cost, longest)
        {
            let (name, size, seconds) = (exercise.name, case.size, milliseconds / 1e3);
            eprintln!(
                "`{name}` skips {size}: a run would take about {seconds:.0} s; `--size {size}` times it anyway"
            );
            continue;
        }
        if let Some(stricter) = exercise.task.stricter_case(&case) {
            let trial = trials.run(&stricter, Place::FastGpu)?;
            if !trial.passed() {
                return Ok(Some(Outcome::of_stopped(exercise, trial)));
            }
        }
        let trial = trials.run(&case, Place::TimedGpu { with_peer: true })?;
        match trial.timing.clone().filter(|_| trial.passed()) {
            Some(timing) => rows.push(Row {
                name: exercise.name,
                cost: exercise.task.cost_of(&case),
                size: case.size,
                timing,
            }),
            None => return Ok(Some(Outcome::of_stopped(exercise, trial))),
        }
    }
    Ok(None)
}
