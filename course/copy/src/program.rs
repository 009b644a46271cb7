//! Runs a lab's program.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use lab_schema::report::Report;

/// Runs it for its report, and shows nothing.
pub fn report_of(program: &mut Command) -> Result<Report> {
    let output = program.arg("--json").stderr(Stdio::null()).output();
    let output =
        output.with_context(|| format!("cannot run {}", program.get_program().display()))?;
    Report::parse(&output.stdout)
}
