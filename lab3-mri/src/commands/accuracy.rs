//! The `accuracy` command: what a faster sine costs.

use anyhow::Result;
use common::{Case, Context, Values, render};
use serde_json::json;

use super::engine::Engine;
use super::output::{report, say};
use crate::given::problem::Grid;
use crate::input::{Input, Voxels};
use crate::judge::reference::{RELATIVE_ERROR, Reference};

/// The largest component of k. An image of side n has n/2.
const REACHES: [f32; 5] = [0.25, 4.0, 16.0, 64.0, 256.0];
const SAMPLES: usize = 128;
/// Every exercise can take a grid, and these positions are exact.
const GRID: Grid = Grid {
    shape: [16, 8, 8],
    origin: [-479.0 / 1024.0, -443.0 / 1024.0, -457.0 / 1024.0],
    spacing: [63.0 / 1024.0, 127.0 / 1024.0, 129.0 / 1024.0],
};

pub fn run(context: &Context<'_>) -> Result<()> {
    say(context, &context.heading.text());
    let seed = context.settings.seed;
    let case = Case::new([SAMPLES, 0].into(), Values::Random, seed);
    let heading = REACHES.map(|reach| format!("±{reach}"));
    let mut table = vec![[&["k within".to_owned()], &heading[..]].concat()];
    let mut results = Vec::new();

    for &exercise in &context.exercises {
        let mut engine = Engine::new(context, exercise);
        let mut row = vec![exercise.name.to_owned()];
        for reach in REACHES {
            let input = Input { voxels: Voxels::Grid(GRID), ..Input::generate(&case, reach)? };
            let error = Reference::new(&input, seed).relative_error(&engine.sum(&input)?);
            row.push(format!("{error:.1e}"));
            results.push(json!({ "name": exercise.name, "reach": reach, "relative_error": error }));
        }
        table.push(row);
    }
    say(
        context,
        &format!(
            "\nThe relative L2 error of Q, for {SAMPLES} samples and {} voxels in a cube of side 1:\n\n  {}\n\nThe checks allow {RELATIVE_ERROR:.0e}, and their k stays within ±64.",
            GRID.voxels(),
            render::columns(&table).join("\n  ")
        ),
    );
    report(context, [("results", json!(results))]);
    Ok(())
}
