//! `list`, `run`, `next`, `hint` and `watch`.

use std::fs;
use std::process::{Command, ExitCode};

use anstyle::Style;
use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use course_copy::cargo::Build;
use course_copy::{Course, Exercise};
use lab_schema::catalog::as_cuda;
use lab_schema::progress::Progress;
use lab_schema::report::Report;
use lab_schema::saves::on_each_save;
use lab_schema::terminal::{print, style_of};
use lab_schema::{Code, Language, Level, Status};

use super::choice::{Choice, CodeFlags, WhichLanguage};
use super::progress::{digest_of, is_edited, is_provisional, status_of};

const BOLD: Style = Style::new().bold();

#[derive(Args)]
pub struct Track {
    /// Keep to this level from now on
    #[arg(long, value_parser = levels())]
    pub level: Option<Levels>,
    #[command(flatten)]
    pub language: WhichLanguage,
}

/// One level, or `None` for all.
#[derive(Clone, Copy)]
pub struct Levels(Option<Level>);

fn levels() -> impl TypedValueParser<Value = Levels> {
    let words = Level::ALL.map(Level::name).into_iter().chain(["all"]);
    PossibleValuesParser::new(words).map(|word| Levels(Level::from_str(&word, false).ok()))
}

/// What one check came to.
struct Checked {
    exit_code: u8,
    passed: bool,
}

/// Builds and runs one exercise. The lab's program records its own verdict, so only a compile error is left
/// to record here.
fn check(
    course: &Course,
    exercise: &Exercise,
    flags: CodeFlags,
    arguments: &[String],
) -> Result<Checked> {
    let code = flags.of(course, exercise)?;
    // Before the build, so that a save during the run counts as unchecked.
    let digest = digest_of(course, exercise, Language::Rust);
    let chosen = code.arguments(course, exercise)?;
    let Some(built) = code.try_build(course, exercise)? else {
        if !code.solution && !is_held_up(course, exercise)? {
            Progress::record(&course.root, exercise.id(), Status::Failed, false, digest)?;
        }
        if code.is_cuda() {
            let id = exercise.id();
            print(&format!(
                "C++ runs in a program that holds the Rust files too, so they must compile. For the starter: cargo lab reset {id} --rust"
            ));
        }
        return Ok(Checked { exit_code: 1, passed: false });
    };
    let scratch = tempfile::tempdir()?;
    let report = scratch.path().join("report.json");
    let mut program = Command::new(built.program());
    program.args(chosen).args(arguments).env("WARPLAB_JSON_FILE", &report);
    let exit = program.status().context("cannot run the lab")?;
    let verdict =
        fs::read(report).ok().and_then(|bytes| Report::parse(&bytes).and_then(Report::only).ok());
    Ok(Checked {
        exit_code: exit.code().unwrap_or(1) as u8,
        passed: verdict.is_some_and(|verdict| verdict.status == Status::Passed),
    })
}

/// Whether an exercise that did not compile has only another exercise's file to blame.
fn is_held_up(course: &Course, exercise: &Exercise) -> Result<bool> {
    let others = course.files_built_with(exercise);
    if others.is_empty() {
        return Ok(false);
    }
    // Cargo either shows its errors to the student or says where they are, so it is asked again.
    let Err(errors) = Build::of(exercise, Code::Exercise).run_quietly(course)? else {
        return Ok(true);
    };
    Ok(errors.within(&[exercise.path()]).is_empty() && !errors.within(&others).is_empty())
}

pub fn run(course: &Course, choice: &Choice) -> Result<ExitCode> {
    let mut worst = 0;
    for exercise in course.named(&choice.name)? {
        let arguments = without_exercise(&choice.arguments, &exercise.name)?;
        worst = worst.max(check(course, exercise, choice.code, &arguments)?.exit_code);
    }
    Ok(worst.into())
}

/// A report's options for a replay name the exercise, which the lab is told anyway.
fn without_exercise(arguments: &[String], name: &str) -> Result<Vec<String>> {
    let mut arguments = arguments.to_vec();
    if let Some(at) = arguments.windows(2).position(|pair| pair[0] == "--exercise") {
        let other = &arguments[at + 1];
        ensure!(other == name, "this runs `{name}`; for the other, use `cargo lab run {other}`");
        arguments.drain(at..at + 2);
    }
    Ok(arguments)
}

fn own(language: WhichLanguage) -> CodeFlags {
    CodeFlags { solution: false, language }
}

pub fn list(course: &Course, checks_first: bool, flags: WhichLanguage) -> Result<()> {
    for exercise in course.exercises.iter().filter(|_| checks_first) {
        let language = flags.of(course, exercise);
        if status_of(&Progress::read(&course.root)?, course, exercise, language).is_none()
            && is_edited(course, exercise, language)
        {
            check(course, exercise, own(flags), &[])?;
        }
    }
    let progress = Progress::read(&course.root)?;
    let passed = |exercise: &&Exercise| has_passed(&progress, course, exercise, flags);
    let width = course.exercises.iter().map(|exercise| exercise.name.len()).max().unwrap_or(0);
    let mut any_provisional = false;
    for lab in &course.labs {
        print(&format!(
            "{BOLD}{lab}{BOLD:#}  {} of {}",
            course.in_lab(lab).filter(passed).count(),
            course.in_lab(lab).count()
        ));
        for exercise in course.in_lab(lab) {
            let language = flags.of(course, exercise);
            let (style, word) = match status_of(&progress, course, exercise, language) {
                Some(status) => (style_of(status), status.to_string()),
                None if is_edited(course, exercise, language) => (BOLD, "edited".to_owned()),
                None => (Style::new().dimmed(), "new".to_owned()),
            };
            let is_provisional = is_provisional(&progress, course, exercise, language);
            any_provisional |= is_provisional;
            let proviso = if is_provisional { "  (provisional)" } else { "" };
            print(&format!(
                "  {style}{word:7}{style:#} {:width$}  {:12}  {}{proviso}",
                exercise.name,
                exercise.level,
                exercise.path_in(language)
            ));
        }
    }
    let count = course.exercises.iter().filter(passed).count();
    print(&format!("\n{count} of {} passed. `cargo lab next` goes on.", course.exercises.len()));
    if any_provisional {
        print(
            "A provisional verdict leaves out the targets that take PTX. To have those judged, run `cargo lab setup`.",
        );
    }
    Ok(())
}

fn has_passed(
    progress: &Progress,
    course: &Course,
    exercise: &Exercise,
    flags: WhichLanguage,
) -> bool {
    status_of(progress, course, exercise, flags.of(course, exercise)) == Some(Status::Passed)
}

/// Checks exercises in order, and returns the first that does not pass.
fn advance<'a>(course: &'a Course, track: &Track) -> Result<Option<(&'a Exercise, Checked)>> {
    if let Some(Levels(level)) = track.level {
        Progress::change(&course.root, |progress| progress.level = level)?;
    }
    let progress = Progress::read(&course.root)?;
    let on_track = course
        .exercises
        .iter()
        .filter(|exercise| progress.level.is_none_or(|level| level == exercise.level));
    for exercise in on_track.filter(|one| !has_passed(&progress, course, one, track.language)) {
        let checked = check(course, exercise, own(track.language), &[])?;
        if !checked.passed {
            print(&format!(
                "\nYou are at {BOLD}{0}{BOLD:#}. For a hint: cargo lab hint {0}",
                exercise.id()
            ));
            return Ok(Some((exercise, checked)));
        }
        print("");
    }
    print(&progress.level.map_or("Every exercise has passed.".to_owned(), |level| {
        format!("Every {level} exercise has passed. For the others: cargo lab next --level all")
    }));
    Ok(None)
}

pub fn next(course: &Course, track: &Track) -> Result<ExitCode> {
    Ok(advance(course, track)?.map_or(0, |(_, checked)| checked.exit_code).into())
}

pub fn watch(course: &Course, name: Option<&str>, track: &Track) -> Result<ExitCode> {
    let fixed = name.map(|name| course.exercise(name)).transpose()?;
    let rust: Vec<_> = match fixed {
        Some(exercise) => [vec![exercise.path()], course.files_built_with(exercise)].concat(),
        None => course.exercises.iter().map(Exercise::path).collect(),
    };
    // Kernels in C++ may run under a Rust file's host code, so both languages are watched.
    let watched = || rust.iter().flat_map(|path| [path.clone(), as_cuda(path)]);
    let files = || watched().map(|path| course.root.join(path)).collect();
    on_each_save(files, || {
        let exercise = match fixed {
            Some(exercise) => {
                check(course, exercise, own(track.language), &[]).map(|_| Some(exercise))?
            }
            None => advance(course, track)?.map(|(exercise, _)| exercise),
        };
        Ok(exercise.map(|exercise| exercise.path_in(track.language.of(course, exercise))))
    })
}

pub fn hint(course: &Course, name: &str, flags: WhichLanguage) -> Result<()> {
    let exercise = course.exercise(name)?;
    let (language, hints) = match flags.of(course, exercise) {
        Language::Cuda if !exercise.cuda_hints.is_empty() => (Language::Cuda, &exercise.cuda_hints),
        _ => (Language::Rust, &exercise.hints),
    };
    let total = hints.len();
    ensure!(total > 0, "{} has no hints", exercise.id());
    let shown = Progress::change(&course.root, |progress| {
        let entry = progress.exercises.entry(language.key(exercise.id())).or_default();
        entry.hints = entry.hints.saturating_add(1).min(total);
        entry.hints
    })?;
    for (number, hint) in (1..).zip(&hints[..shown]) {
        print(&format!("{BOLD}Hint {number} of {total}:{BOLD:#} {hint}\n"));
    }
    print(&if shown < total {
        "Ask again for the next one.".to_owned()
    } else {
        format!("That was the last. The manual is {}.", exercise.manual)
    });
    Ok(())
}
