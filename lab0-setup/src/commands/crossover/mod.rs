//! The `crossover` command: from what length on is a GPU worth it?

mod measure;
mod measurements;
mod plot;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use common::check::{Outcome, Status};
use common::{Context, render};
use lab_ladder::{Files, Source};
use serde_json::json;

use self::measure::Measured;
use self::measurements::{Measurements, WAYS};

const HOW_TO_MEASURE: &str = "To measure your own, solve `stopwatch` and `crossover`, and run this with `--features advanced` on a machine with a GPU.";

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    files: Files,

    /// Show the times that `--save` kept, in place of measuring
    #[arg(long, value_name = "FILE.json", conflicts_with = "save")]
    from: Option<PathBuf>,
}

pub fn run(options: &Options, context: &Context<'_>) -> Result<ExitCode> {
    options.files.check()?;
    let wants_own = options.files.save.is_some() || !context.inputs.sizes.is_empty();
    let (source, measurements) = if let Some(path) = &options.from {
        ensure!(!wants_own, "`--size` chooses what to measure, and `--from` measures nothing");
        (Source::File, Some(Measurements::read(path)?))
    } else if wants_own || measure::is_possible(context) {
        match measure::measure(context)? {
            Measured::Times(measurements) => (Source::Measured, Some(measurements)),
            Measured::Stopped(outcome) => {
                report_stop(&outcome, context);
                let is_unsaved = options.files.save.is_some() || options.files.plot.is_some();
                return Ok(context.exit_code([if is_unsaved {
                    Status::Failed
                } else {
                    outcome.status
                }]));
            }
        }
    } else {
        (Source::Shipped, Measurements::shipped()?)
    };

    let written = options.files.write(&measurements, || {
        plot::curves(measurements.as_ref().context("there are no times to plot")?).svg()
    })?;
    if context.json {
        let crossovers = measurements.as_ref().map(|measurements| {
            json!({ "gpu": measurements.crossover(&WAYS[1]), "gpu_with_transfers": measurements.crossover(&WAYS[2]) })
        });
        let fields = [
            ("source", json!(source)),
            ("measurements", json!(measurements)),
            ("crossovers", json!(crossovers)),
        ];
        render::print(&render::json::object(&context.heading, context.settings.seed, fields));
    } else {
        render::print(&(describe(source, measurements.as_ref(), context) + &written));
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(source: Source, measurements: Option<&Measurements>, context: &Context<'_>) -> String {
    let Some(table) = measurements.map(table::text) else {
        return format!(
            "This copy of the course ships no times, and the emulator has none to give.\n{HOW_TO_MEASURE}"
        );
    };
    match source {
        Source::Measured => format!("{}\n\n{table}", context.heading.text()),
        Source::Shipped => format!(
            "These times ship with the course. They are not this machine's.\n{HOW_TO_MEASURE}\n\n{table}"
        ),
        Source::File => {
            format!("These times come from a file. They need not be this machine's.\n\n{table}")
        }
    }
}

fn report_stop(outcome: &Outcome<'_>, context: &Context<'_>) {
    render::print(&if context.json {
        let stopped = json!([render::json::exercise(context.lab, outcome)]);
        render::json::object(&context.heading, context.settings.seed, [("stopped", stopped)])
    } else {
        let (heading, outcome) =
            (context.heading.text(), render::text::outcome(context.lab, outcome));
        format!(
            "{heading}\n{outcome}\n\nThere are no times until `stopwatch` and `crossover` both pass."
        )
    });
}
