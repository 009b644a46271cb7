//! The `ladder` command: the given kernel's rungs, and then one for each later exercise in this build.

use std::process::ExitCode;

use anyhow::Result;
use common::check::{Outcome, Place, Trials};
use common::{Case, Context, Exercise, Level, Values, render};
use lab_ladder::Files;

use super::measure;
use super::series::{Counts, Row, Series};
use super::settings::SETTINGS;

const SHIPPED: &str = include_str!("../../data/ladder.json");
const HEADING: &str = "rung";

pub fn run(files: &Files, context: &Context<'_>) -> Result<ExitCode> {
    let (series, stopped) = if measure::is_shipped(files, context, "ladder")? {
        (Series::shipped(SHIPPED)?, Vec::new())
    } else {
        climb(context)?
    };
    series.show(HEADING, files, context)?;
    for outcome in &stopped {
        eprintln!("{}", render::plain(&render::text::outcome(context.lab, outcome)));
    }
    Ok(context.exit_code(stopped.iter().map(|outcome| outcome.status)))
}

/// The ladder as `bench` ends with it.
pub fn below_bench(context: &Context<'_>) -> Result<String> {
    Ok(match climb(context) {
        Ok((series, _)) => {
            format!(
                "\nThe ladder. {}\n  `ladder --plot FILE.svg` draws it.",
                series.ladder(HEADING).text()
            )
        }
        // The benchmark stands without it.
        Err(why) => format!("\nThere is no ladder: {why:#}"),
    })
}

/// The ladder on this GPU, and the outcomes of the exercises that got no rung because they did not pass.
fn climb<'a>(context: &Context<'a>) -> Result<(Series, Vec<Outcome<'a>>)> {
    let rungs = SETTINGS.iter().filter_map(|&setting| Some((setting.rung?.to_owned(), setting)));
    let (mut series, mut stopped) = (measure::time(context, rungs)?, Vec::new());
    // At the ladder's one size, `any-shape` only chooses among the other rungs.
    let is_rung = |found: &&&Exercise| found.level != Level::Basic && found.name != "any-shape";
    for &exercise in context.exercises.iter().filter(is_rung) {
        if let Some(why) = context.settings.unfit_gpu(&*exercise.task) {
            eprintln!("`{}` gets no rung: {why}", exercise.name);
            continue;
        }
        let case = |size| Case::new(size, Values::Random, context.settings.seed);
        let mut trials = Trials::new(exercise, &context.settings);
        let counted = trials.run(&case(exercise.task.sizes().measured), Place::Emulator)?;
        if !counted.passed() {
            stopped.push(Outcome::of_stopped(exercise, counted));
            continue;
        }
        let counts = Counts::of(&counted.report, &counted.case.size);
        let timed = trials.run(&case(series.size.clone()), Place::TimedGpu { with_peer: false })?;
        match timed.timing.as_ref().filter(|_| timed.passed()) {
            Some(timing) => series.rows.push(Row::new(exercise.name.to_owned(), counts, timing)?),
            None => stopped.push(Outcome::of_stopped(exercise, timed)),
        }
    }
    Ok((series, stopped))
}
