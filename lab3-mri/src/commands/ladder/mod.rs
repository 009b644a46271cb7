//! The ladder: the `ladder` command, and the last part of `bench`.

mod figures;
#[cfg(all(has_solutions, any(test, feature = "solutions")))]
mod measure;

use anyhow::{Result, ensure};
use common::{Code, Context};
use lab_ladder::{Files, Source};
use serde_json::json;

pub use self::figures::Figures;
use super::engine::Engine;
use super::output::{report, say};

const HOW_TO_MEASURE: &str = "measuring the ladder needs a GPU and `--features solutions`";

pub fn run(files: &Files, context: &Context<'_>) -> Result<()> {
    files.check()?;
    let (source, figures, text) = climb(context)?;
    ensure!(files.save.is_none() || source == Source::Measured, HOW_TO_MEASURE);
    let written = files.write(&figures, || figures.ladder().svg())?;
    say(context, &(text + &written));
    report(context, [("source", json!(source)), ("ladder", json!(figures))]);
    Ok(())
}

/// The ladder, and below it the student's code in the same unit. The solutions are rungs already.
pub fn below_bench(context: &Context<'_>) -> Result<String> {
    let mut text = format!("\n{}", climb(context)?.2);
    let mut rows = Vec::new();
    // `nufft` does no work for each pair, so this unit does not fit it.
    let direct = context.exercises.iter().filter(|exercise| exercise.name != "nufft");
    for exercise in direct.filter(|exercise| exercise.code == Code::Exercise) {
        let mut engine = Engine::new(context, exercise);
        for size in exercise.task.sizes().bench {
            if engine.admit(size.clone()).is_ok() {
                rows.push((exercise.name, size.clone(), engine.milliseconds(&size)?));
            }
        }
    }
    if !rows.is_empty() {
        text += &figures::of_own_code(&rows, &context.require_gpu("bench")?.info);
    }
    Ok(text)
}

/// The measured ladder or else the shipped one, and its text.
fn climb(context: &Context<'_>) -> Result<(Source, Figures, String)> {
    let (source, figures, note) = match measured(context)? {
        Some(figures) => (Source::Measured, figures, String::new()),
        None => {
            let note = format!("\nThese figures ship with the course: {HOW_TO_MEASURE}.");
            (Source::Shipped, Figures::shipped()?, note)
        }
    };
    let text = format!("The ladder: {}{note}", figures.ladder().text());
    Ok((source, figures, text))
}

#[cfg(all(has_solutions, any(test, feature = "solutions")))]
fn measured(context: &Context<'_>) -> Result<Option<Figures>> {
    context.settings.gpu.as_ref().map(|gpu| measure::ladder(gpu, context.settings.seed)).transpose()
}

/// The rungs are solutions, so this build has none.
#[cfg(not(all(has_solutions, any(test, feature = "solutions"))))]
fn measured(_: &Context<'_>) -> Result<Option<Figures>> {
    Ok(None)
}
