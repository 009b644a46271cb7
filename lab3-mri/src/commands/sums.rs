//! The `q` and `fhd` commands.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use common::{Context, output};
use serde_json::json;

use super::engine::Engine;
use super::output::{check_output, report, say};
use crate::formats::parboil;
use crate::input::Sum;
use crate::judge::reference::Reference;
use crate::judge::task::takes_grid;

#[derive(Args)]
pub struct Options {
    /// The samples and the voxels
    #[arg(long, value_name = "FILE")]
    input: PathBuf,

    /// Where the sums go, if they are right
    #[arg(long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(sum: Sum, options: &Options, context: &Context<'_>) -> Result<()> {
    let parboil::Header { samples, voxels, .. } = parboil::read_header(&options.input)?;
    check_output(&options.output, parboil::ENDINGS, &[&options.input])?;
    let mut engine = Engine::most_advanced(context, |exercise| !takes_grid(&*exercise.task));
    say(context, &context.heading.text());

    let image = engine.sum_of_file(sum, &options.input)?;
    output::write(&options.output, &parboil::encode_image(&image))?;

    let input = parboil::read(&options.input)?.for_sum(sum);
    let error = Reference::new(&input, context.settings.seed).relative_error(&image);
    let name = engine.exercise.name;
    say(
        context,
        &format!(
            "\n`{name}` summed {samples} samples at {voxels} voxels, with a relative L2 error of {error:.1e}.\nThe answer is in {}",
            options.output.display()
        ),
    );
    report(
        context,
        [
            ("exercise", json!(name)),
            ("samples", json!(samples)),
            ("voxels", json!(voxels)),
            ("relative_error", json!(error)),
        ],
    );
    Ok(())
}
