//! The test of each attempt's verdict.

use std::fs;

use anyhow::{Context, Result, ensure};
use lab_schema::{Code, Status};
use warplab::cpp::Source;

use super::backends::settings;
use super::twins::with_cpp;
use crate::attempt::{Expectation, Verdict};
use crate::check::{Inputs, Plan, Settings, check};
use crate::exercise::Exercise;
use crate::lab::Lab;
use crate::render;
use crate::test::Test;

/// `attempted` holds the code of those in Rust. An attempt at a level that is not being tested has no test.
pub fn tests_of_attempts(
    lab: &'static Lab,
    attempted: &'static [Exercise],
    expectations: Vec<Expectation>,
) -> Vec<Test> {
    let test = |expected: Expectation| {
        let is_solution =
            |found: &&Exercise| found.name == expected.at && found.code == Code::Solution;
        let solution = lab.exercises.iter().find(is_solution)?;
        let name = format!("attempt::{}", expected.name);
        Some(match attempted.iter().find(|code| code.name == expected.name) {
            Some(code) => Test::new(name, move || meets(&expected, lab, code, &settings()?)),
            None => Test::skippable(name, move || {
                let Source { path, text } =
                    expected.cuda.as_ref().context("it has neither Rust nor C++")?;
                // The lines of host code and the names of parameters are read from a file.
                let folder = tempfile::tempdir()?;
                fs::write(folder.path().join(path), text)?;
                let source = Source::read(&folder.path().join(path))?;
                with_cpp(lab, solution, source, settings()?, |lab, exercise, settings| {
                    meets(&expected, lab, exercise, settings).map(|()| None)
                })
            }),
        })
    };
    expectations.into_iter().filter_map(test).collect()
}

fn meets(expected: &Expectation, lab: &Lab, code: &Exercise, settings: &Settings) -> Result<()> {
    let inputs = Inputs { sizes: expected.size.iter().cloned().collect(), ..Inputs::default() };
    let mut plan = Plan::new(code, &inputs, settings)?;
    plan.timed = None;
    let report = render::json::verdict(lab, &check(code, &plan, settings)?);
    let is_as_expected = match expected.verdict {
        Verdict::Passes => report.status == Status::Passed,
        Verdict::Misses(text) => {
            report.status == Status::Slow && report.missed().any(|name| name.contains(text))
        }
        Verdict::Fails(kind, text) => {
            report.findings.iter().any(|found| found.kind == kind && found.message.contains(text))
        }
    };
    ensure!(is_as_expected, "expected {:?}, but got:\n{}", expected.verdict, report.text);
    (expected.assert_more)(&report);
    Ok(())
}
