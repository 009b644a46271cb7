//! The lab under test, and how to run it.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use common::Lab;
use serde_json::Value;

#[path = "../../src/solutions/advanced.rs"]
mod advanced;
#[path = "../../src/solutions/basic.rs"]
mod basic;
#[path = "../../src/solutions/intermediate.rs"]
mod intermediate;
#[path = "../../src/solutions/mistakes.rs"]
mod mistakes;
#[path = "../../src/rules.rs"]
mod rules;

/// Set in the environment of a process that is to be the lab.
pub const ACT_AS_LAB: &str = "WARPLAB_TEST_ACT_AS_LAB";

pub fn lab() -> Lab {
    let mut lab = common::empty_lab!();
    lab.exercises = vec![
        rules::basic("basic", basic::matmul),
        rules::basic("one-thread", mistakes::wasteful::<1, false>),
        rules::basic("sums-in-c", mistakes::wasteful::<{ usize::MAX }, true>),
        rules::intermediate("intermediate", intermediate::matmul),
        rules::intermediate("whole-blocks", basic::matmul),
        rules::intermediate("one-block", mistakes::wasteful::<64, false>),
        rules::advanced("advanced", advanced::gemm),
        rules::advanced("plain-4", mistakes::plain::<4>),
        rules::advanced("plain-16", mistakes::plain::<16>),
        rules::advanced("plain-32", mistakes::plain::<32>),
        rules::advanced("on-the-host", mistakes::transposes_on_the_host),
        rules::advanced("forgetful", mistakes::forgets_a_transposition),
        rules::advanced("reads-c", mistakes::always_reads_c),
    ];
    lab
}

/// The exit status and the report of a run in `folder`, with these arguments between spaces.
pub fn run_in(folder: &Path, arguments: &str) -> Result<(i32, Value)> {
    let output = Command::new(std::env::current_exe()?)
        .env(ACT_AS_LAB, "1")
        .current_dir(folder)
        .args(["--json", "--backend", "emulator"])
        .args(arguments.split_whitespace().map(|word| word.trim_matches('\'')))
        .output()?;
    let report = serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    Ok((output.status.code().context("the lab was killed")?, report))
}

/// The report's entry for the one exercise that the arguments choose.
pub fn verdict(arguments: &str) -> Result<Value> {
    Ok(run_in(Path::new("."), arguments)?.1["exercises"][0].take())
}
