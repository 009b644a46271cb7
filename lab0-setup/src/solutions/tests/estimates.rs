//! The estimate with which a report ends. C++ has PTX in any build.

use std::fs;

use anyhow::{Context, Result, ensure};
use common::harness::{Test, run_as_lab_with};
use common::report::Report;

use super::cpp::skipped_without_compiler;

const SOLUTION: &str = include_str!("../intermediate/grid_stride.cu");

pub fn all() -> Vec<Test> {
    vec![Test::skippable("cpp::a_report_ends_with_its_estimate_and_the_change", || {
        skipped_without_compiler(a_report_ends_with_its_estimate_and_the_change())
    })]
}

fn a_report_ends_with_its_estimate_and_the_change() -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("own.cu"), SOLUTION)?;
    let run = |options: &str| {
        let variables = [("WARPLAB_RECORDS", "records"), ("WARPLAB_NO_ESTIMATE", "")];
        let arguments = format!("--exercise grid-stride --cuda own.cu --size 100 {options}");
        run_as_lab_with(&variables, folder.path(), &arguments)?.1.and_then(Report::only)
    };
    let last_line = |text: &str| text.lines().last().unwrap_or_default().trim().to_owned();

    let first = run("--report page.html")?;
    let estimate = first.estimate.with_context(|| first.text.clone())?;
    ensure!(
        estimate.previous_ms.is_none() && last_line(&first.text).starts_with("Estimated: about"),
        "{}",
        first.text
    );
    ensure!(first.text.contains("global load") && first.text.contains("miss L2"), "{}", first.text);
    let page = fs::read_to_string(folder.path().join("page.html"))?;
    for part in ["Estimated, and not measured", "class=\"estimated\"", "estimated TFLOP/s"] {
        ensure!(page.contains(part), "the page lacks {part}");
    }

    let second = run("")?;
    ensure!(second.estimate.and_then(|found| found.previous_ms) == Some(estimate.ms));
    ensure!(last_line(&second.text) == "That is the same as in the last run.", "{}", second.text);
    Ok(())
}
