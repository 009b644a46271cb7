//! The test of each attempt's verdict.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use lab_schema::{Code, Status};
use warplab::cpp::Source;

use super::backends::settings;
use super::estimated::{is_estimated, skippable_with_estimates, skipped_without_estimate};
use super::timed;
use super::twins::{as_in_marking, is_thorough, sampled, with_cpp};
use crate::attempt::{Expectation, Verdict};
use crate::check::{Inputs, Plan, Settings, check, check_estimates};
use crate::exercise::Exercise;
use crate::lab::Lab;
use crate::render;
use crate::test::{Skipped, Test};

/// `attempted` holds the code of those in Rust. An attempt at a level that is not being tested has no test.
pub fn tests_of_attempts(
    lab: &'static Lab,
    attempted: &'static [Exercise],
    expectations: Vec<Expectation>,
) -> Vec<Test> {
    let tests = |expected: Expectation| {
        let is_solution =
            |found: &&Exercise| found.name == expected.at && found.code == Code::Solution;
        let solution = lab.exercises.iter().find(is_solution)?;
        let name = format!("attempt::{}", expected.name);
        Some(match attempted.iter().find(|code| code.name == expected.name) {
            Some(code) if let Verdict::CheatsOnTime(words) = expected.verdict => {
                let run = move |settings| timed::is_caught(lab, code, &settings, words);
                vec![Test::on_gpu(lab, name + "::on_a_gpu", run)]
            }
            Some(code) => {
                let is_timed = is_thorough() && matches!(expected.verdict, Verdict::Passes);
                let run = move |settings| timed::is_confirmed(lab, code, &settings);
                let timed =
                    is_timed.then(|| Test::on_gpu(lab, format!("{name}::{}", timed::NAME), run));
                in_rust(lab, name, expected, code).into_iter().chain(timed).collect()
            }
            None if misses_an_estimate(expected.verdict, solution) => {
                let run = move |settings| in_cpp(lab, &expected, solution, settings);
                vec![skippable_with_estimates(lab, &name, run)]
            }
            None => {
                vec![Test::skippable(name, move || in_cpp(lab, &expected, solution, settings()?))]
            }
        })
    };
    expectations.into_iter().filter_map(tests).flatten().collect()
}

fn in_rust(
    lab: &'static Lab,
    name: String,
    expected: Expectation,
    code: &'static Exercise,
) -> Vec<Test> {
    let counted = |expected: Expectation| {
        Test::skippable(name.clone(), move || {
            meets(&expected, lab, code, &plan(&expected, code, &settings()?)?, &settings()?)
        })
    };
    if !needs_estimates(expected.verdict, code) {
        return vec![counted(expected)];
    }
    // All that needs no PTX is tested without it too. The other test then takes only what is left.
    let passes = matches!(expected.verdict, Verdict::Passes);
    let first = passes.then(|| counted(Expectation { assert_more: None, ..expected.clone() }));
    let second = skippable_with_estimates(lab, &name, move |settings| {
        let settings = &settings;
        if passes && expected.assert_more.is_none() && !as_in_marking(lab, settings).is_witnessed {
            let outcome = check_estimates(code, settings)?;
            let report = render::json::verdict(lab, &outcome);
            ensure!(report.status == Status::Passed, "it must pass, but got:\n{}", report.text);
            return Ok(skipped_without_estimate(&outcome));
        }
        let plan = if passes { Plan::default() } else { plan(&expected, code, settings)? };
        meets(&expected, lab, code, &plan, settings)
    });
    first.into_iter().chain([second]).collect()
}

fn in_cpp(
    lab: &Lab,
    expected: &Expectation,
    solution: &Exercise,
    settings: Settings,
) -> Result<Option<Skipped>> {
    let Source { path, text } = expected.cuda.as_ref().context("it has neither Rust nor C++")?;
    // The lines of host code and the names of parameters are read from a file.
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(path), text)?;
    let source = Source::read(&folder.path().join(path))?;
    with_cpp(lab, solution, source, settings, |lab, exercise, settings| {
        let plan = plan(expected, exercise, settings)?;
        meets(expected, lab, exercise, &plan, settings)
    })
}

fn misses_an_estimate(verdict: Verdict, code: &Exercise) -> bool {
    matches!(verdict, Verdict::Misses(_)) && needs_estimates(verdict, code)
}

fn needs_estimates(verdict: Verdict, code: &Exercise) -> bool {
    match verdict {
        Verdict::Passes => is_estimated(&code.goal.0, ""),
        Verdict::Misses(text) => is_estimated(&code.goal.0, text),
        Verdict::Fails(..) | Verdict::CheatsOnTime(_) => false,
    }
}

fn plan(expected: &Expectation, code: &Exercise, settings: &Settings) -> Result<Plan> {
    let inputs = Inputs { sizes: expected.size.iter().cloned().collect(), ..Inputs::default() };
    let saves_estimates = !needs_estimates(expected.verdict, code);
    let plan = Plan { timed: None, saves_estimates, ..Plan::new(code, &inputs, settings)? };
    // A lazy answer is there to test the goal, whose cases all run.
    let is_lazy = matches!(expected.verdict, Verdict::Misses(_)) && expected.size.is_none();
    Ok(if is_lazy { sampled(plan) } else { plan })
}

fn meets(
    expected: &Expectation,
    lab: &Lab,
    code: &Exercise,
    plan: &Plan,
    settings: &Settings,
) -> Result<Option<Skipped>> {
    let outcome = check(code, plan, &as_in_marking(lab, settings))?;
    let is_open = needs_estimates(expected.verdict, code) && outcome.status != Status::Failed;
    if is_open && let Some(skipped) = skipped_without_estimate(&outcome) {
        return Ok(Some(skipped));
    }
    let report = render::json::verdict(lab, &outcome);
    let is_as_expected = match expected.verdict {
        Verdict::Passes => report.status == Status::Passed,
        Verdict::Misses(text) => {
            report.status == Status::Slow && report.missed().any(|name| name.contains(text))
        }
        Verdict::CheatsOnTime(_) => bail!("only an attempt in Rust can cheat on its time"),
        Verdict::Fails(kind, text) => {
            report.findings.iter().any(|found| found.kind == kind && found.message.contains(text))
        }
    };
    ensure!(is_as_expected, "expected {:?}, but got:\n{}", expected.verdict, report.text);
    expected.assert_more.inspect(|assert_more| assert_more(&report));
    Ok(None)
}
