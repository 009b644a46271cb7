//! The ladder: the `ladder` command, and the last part of `bench`.

#[cfg(all(has_solutions, any(test, feature = "solutions")))]
mod measure;
mod plot;
mod table;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use common::{Code, Context, Size, output};
use serde::{Deserialize, Serialize};
use serde_json::json;
use warplab::DeviceInfo;

use super::engine::Engine;
use super::{report, say};

const SHIPPED: &str = include_str!("../../../data/ladder.json");
const HOW_TO_MEASURE: &str = "measuring the ladder needs a GPU and `--features solutions`";

#[derive(Args)]
pub struct Options {
    /// Also draw the ladder
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,

    /// Keep what this run measures; needs a GPU and the solutions
    #[arg(long, value_name = "FILE.json")]
    save: Option<PathBuf>,
}

/// Q by each rung, on one card.
#[derive(Serialize, Deserialize)]
pub struct Ladder {
    device: String,
    /// Of the special-function units, in pairs a second.
    limit: f64,
    /// Samples × voxels.
    sizes: Vec<Size>,
    rungs: Vec<Rung>,
}

#[derive(Serialize, Deserialize)]
struct Rung {
    name: String,
    /// For each pair, as the emulator counts them.
    global_values: f64,
    on_chip_values: f64,
    /// At the first of the sizes; a slow rung leaves out the last.
    runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    milliseconds: f64,
    relative_error: f64,
}

impl Ladder {
    pub fn shipped() -> Result<Self> {
        serde_json::from_str(SHIPPED).context("data/ladder.json is damaged")
    }

    /// Its rungs, from the bottom.
    #[cfg(test)]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.rungs.iter().map(|rung| &*rung.name)
    }

    /// A rung's pairs a second at each size that it ran.
    fn rates(&self, rung: &Rung) -> Vec<f64> {
        rung.runs.iter().zip(&self.sizes).map(|(run, size)| rate(size, run.milliseconds)).collect()
    }
}

fn rate(size: &Size, milliseconds: f64) -> f64 {
    crate::task::pairs(size) / milliseconds * 1e3
}

/// The pairs a second at which the special-function units are always busy. An SM has 16, and a pair
/// needs a sine and a cosine.
fn special_function_limit(device: &DeviceInfo) -> f64 {
    8.0 * device.sm_count as f64 * device.clock_khz as f64 * 1e3
}

pub fn run(options: &Options, context: &Context<'_>) -> Result<()> {
    if let Some(plot) = &options.plot {
        let is_svg = plot.extension().is_some_and(|end| end.eq_ignore_ascii_case("svg"));
        ensure!(is_svg, "the plot is an SVG picture, so {} must end in .svg", plot.display());
        ensure!(options.save.as_ref() != Some(plot), "`--plot` and `--save` name the same file");
    }
    options.plot.iter().chain(&options.save).try_for_each(|path| output::check_writable(path))?;
    let measured = measured(context)?;
    if let Some(path) = &options.save {
        let ladder = measured.as_ref().context(HOW_TO_MEASURE)?;
        output::write(path, format!("{}\n", json!(ladder)).as_bytes())?;
    }
    let source = if measured.is_some() { "measured" } else { "shipped" };
    let (ladder, text) = describe(measured)?;
    say(context, text.trim_start());
    if let Some(path) = &options.plot {
        output::write(path, plot::svg(&ladder)?.as_bytes())?;
        say(context, &format!("\nThe plot is in {}", path.display()));
    }
    report(context, [("source", json!(source)), ("ladder", json!(ladder))]);
    Ok(())
}

/// The ladder, and below it the student's code in the same unit. The solutions are rungs already.
pub fn below_bench(context: &Context<'_>) -> Result<String> {
    let (_, mut text) = describe(measured(context)?)?;
    let mut rows = Vec::new();
    for exercise in context.exercises.iter().filter(|exercise| exercise.code == Code::Exercise) {
        let mut engine = Engine::new(context, exercise);
        for size in exercise.task.sizes().bench {
            if engine.admit(size.clone()).is_ok() {
                rows.push((exercise.name, rate(&size, engine.milliseconds(&size)?), size));
            }
        }
    }
    if !rows.is_empty() {
        let device = &context.require_gpu("bench")?.info;
        text += &table::of_own_code(&rows, &device.name, special_function_limit(device));
    }
    Ok(text)
}

#[cfg(all(has_solutions, any(test, feature = "solutions")))]
fn measured(context: &Context<'_>) -> Result<Option<Ladder>> {
    context.settings.gpu.as_ref().map(|gpu| measure::ladder(gpu, context.settings.seed)).transpose()
}

/// The rungs are solutions, so this build has none.
#[cfg(not(all(has_solutions, any(test, feature = "solutions"))))]
fn measured(_: &Context<'_>) -> Result<Option<Ladder>> {
    Ok(None)
}

/// The measured ladder or else the shipped one, and its text.
fn describe(measured: Option<Ladder>) -> Result<(Ladder, String)> {
    let note = match measured {
        Some(_) => String::new(),
        None => format!("\nThese figures ship with the course: {HOW_TO_MEASURE}."),
    };
    let ladder = measured.map_or_else(Ladder::shipped, Ok)?;
    let text = table::of_ladder(&ladder) + &note;
    Ok((ladder, text))
}
