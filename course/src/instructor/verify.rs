//! `verify`.

use std::process::{Command, ExitCode};

use anyhow::{Result, bail};
use course_copy::cargo::Build;
use course_copy::program::report_of;
use course_copy::{Course, Leak};
use lab_schema::catalog::module_name;
use lab_schema::playground::NO_ESTIMATE;
use lab_schema::report::{Lack, Report, Unjudged, Verdict};
use lab_schema::terminal::print;
use lab_schema::{Code, Status};

pub fn run(course: &Course, labs: &[String]) -> Result<ExitCode> {
    let mut exit = ExitCode::SUCCESS;
    for lab in course.labs_named(labs)? {
        let mut problems = missing_parts(course, &lab);
        problems.extend(wrong_verdicts(course, &lab, Code::Exercise)?);
        if course.has_solutions(&lab) {
            problems.extend(wrong_verdicts(course, &lab, Code::Solution)?);
        }
        if problems.is_empty() {
            print(&format!("{lab}: sound"));
        }
        for problem in problems {
            print(&format!("{lab}: {problem}"));
            exit = ExitCode::FAILURE;
        }
    }
    Ok(exit)
}

fn missing_parts(course: &Course, lab: &str) -> Vec<String> {
    let mut problems = Vec::new();
    for exercise in course.in_lab(lab) {
        let name = &exercise.name;
        let manual =
            course.read(&exercise.manual).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        problems
            .extend(manual.is_err().then(|| format!("`{name}` has no manual {}", exercise.manual)));
        problems.extend(exercise.hints.is_empty().then(|| format!("`{name}` has no hints")));
        problems.extend(
            course
                .read(&exercise.solution_path())
                .is_err()
                .then(|| format!("`{name}` has no solution")),
        );
        if course.has(&exercise.cuda_starter_path()) && !course.has(&exercise.cuda_solution_path())
        {
            problems.push(format!("`{name}` has a starter in C++, and no solution in C++"));
        }
        let judge = format!("{lab}/src/judge/{}", module_name(name));
        let has_judge =
            [".rs", "/mod.rs"].iter().any(|end| course.read(&(judge.clone() + end)).is_ok());
        if !course.has_table(lab) && !has_judge {
            problems.push(format!("`{name}` has no judge {judge}.rs"));
        }
        let file_name = exercise.file.rsplit('/').next().unwrap_or_default();
        let is_unmentioned = manual
            .as_ref()
            .is_ok_and(|manual| !manual.contains(name) && !manual.contains(file_name));
        problems.extend(
            is_unmentioned.then(|| format!("the manual mentions neither `{name}` nor its file")),
        );
    }
    for Leak { path, answers, .. } in course.leaks.iter().filter(|leak| leak.lab == lab) {
        problems.extend((!course.has(path)).then(|| format!("its leak {path} is no file")));
        // A handout may lack the other lab, and only the whole course has `selftest`.
        let is_absent = |id: &str| {
            !course.has("selftest/Cargo.toml") && course.labs.iter().all(|lab| !id.starts_with(lab))
        };
        for id in answers.iter().filter(|id| !is_absent(id)) {
            if course.exercises.iter().all(|one| one.id() != *id) {
                problems.push(format!(
                    "its leak {path} answers `{id}`, which is no exercise's LAB/NAME"
                ));
            }
        }
    }
    problems
}

fn wrong_verdicts(course: &Course, lab: &str, code: Code) -> Result<Vec<String>> {
    let (whose, wanted) = if code == Code::Solution {
        ("solution", &[Status::Passed][..])
    } else {
        ("starter", &[Status::Todo, Status::Slow][..])
    };
    let Some(built) = Build::whole(lab, code).run(course)? else {
        return Ok(vec![format!("its {whose}s do not compile")]);
    };
    let report = report_of(Command::new(built.program()).env(NO_ESTIMATE, "1"))?;
    report.exercises.iter().try_for_each(ensure_estimated)?;
    let in_rust = course.in_lab(lab).filter_map(|exercise| {
        match report.exercises.iter().find(|verdict| verdict.name == exercise.name) {
            None if course.has_table(lab) => {
                Some(format!("`{}` is not in its table.rs", exercise.name))
            }
            None => Some(format!("its program gave no verdict on `{}`", exercise.name)),
            Some(verdict) if wanted.contains(&verdict.status) => None,
            Some(verdict) => Some(format!(
                "the {whose} of `{}` is {}\n{}",
                exercise.name, verdict.status, verdict.text
            )),
        }
    });
    let mut problems: Vec<_> = in_rust.collect();

    for exercise in course.in_lab(lab) {
        let (name, path) = match code {
            Code::Exercise => (&exercise.name, exercise.cuda_starter_path()),
            Code::Solution => (&exercise.name, exercise.cuda_solution_path()),
        };
        if !course.has(&path) {
            continue;
        }
        let mut program = Command::new(built.program());
        program.current_dir(&course.root).env(NO_ESTIMATE, "1").args([
            "--exercise",
            name,
            "--cuda",
            &path,
        ]);
        match report_of(&mut program).and_then(Report::only) {
            Ok(verdict) if wanted.contains(&verdict.status) => ensure_estimated(&verdict)?,
            Ok(Verdict { status, text, .. }) => {
                problems.push(format!("the {whose} of `{name}` in C++ is {status}\n{text}"))
            }
            Err(why) if why.downcast_ref().is_some_and(Lack::is_lasting) => {
                print(&format!("{lab}: {path} is not checked: {why}"))
            }
            Err(why) => return Err(why),
        }
    }
    Ok(problems)
}

/// Without its estimate, a slow solution would seem sound.
fn ensure_estimated(verdict: &Verdict) -> Result<()> {
    if let Some(why) = verdict.why_passed_without_estimate() {
        bail!("this machine could not judge the goal of `{}`: {why}", verdict.name);
    }
    if verdict.provisional && verdict.why_unjudged == Some(Unjudged::NoPtx) {
        print(&format!(
            "{}: its estimated targets are not checked; run `cargo lab setup`",
            verdict.file
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_course_itself_lacks_no_part() {
        let course = Course::find().unwrap();
        for lab in course.labs.iter().filter(|lab| course.has_solutions(lab)) {
            assert_eq!(missing_parts(&course, lab), [""; 0]);
        }
    }

    #[test]
    fn a_leak_must_name_a_file_and_exercises() {
        let (lab, path) = ("lab1-sum".to_owned(), "lab1-sum/src/gone.rs".to_owned());
        let answers =
            ["lab2-tiled/tile-loop", "lab2-tiled/tile-lop", "lab9/any"].map(String::from).into();
        let root = tempfile::tempdir().unwrap();
        let leaks = vec![Leak { lab, path, answers }];
        let course = Course { root: root.path().to_owned(), leaks, ..Course::example() };
        let mut problems = missing_parts(&course, "lab1-sum");
        problems.retain(|problem| problem.starts_with("its leak"));
        assert!(problems[0].ends_with("is no file") && problems[1].contains("tile-lop"));
        assert_eq!(problems.len(), 2);
    }
}
