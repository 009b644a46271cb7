//! `new` and `debug`; and `run` and `watch`, where they are given a file.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use course_copy::Course;
use course_copy::cargo::Playground;
use lab_schema::Language;
use lab_schema::playground::{
    CudaOptions, DebugOptions, FOLDER, Request, RunOptions, Source, from_here,
};
use lab_schema::saves::on_each_save;
use lab_schema::terminal::print;

use super::choice::{Choice, CodeFlags, WhichCode, WhichLanguage};
use super::daily::{self, Track};
use crate::completions::names::Names;

const ONLY_RUST: &str = "a debugger can stop only in Rust. In C++, `printf` works in kernels";

#[derive(Args)]
// The further files stand between the name and the `--`, although their options are declared after both.
#[command(mut_arg("name", |name| name.index(1).add(Names::EXERCISES.or_levels().or_files().completer())))]
// Each change moves its argument to the end. If that is not where `arguments` stands, clap takes options for files.
#[command(mut_arg("more_files", |files| files.index(2)), mut_arg("arguments", |rest| rest.index(3)))]
pub struct Run {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    cuda: CudaOptions,
}

#[derive(Args)]
pub struct Debug {
    /// The exercise, or a .rs file that has a `main`
    #[arg(add = Names::EXERCISES.or_files().completer())]
    name: String,
    #[command(flatten)]
    options: DebugOptions,
    /// An exercise's size, such as 256 or 100x200x300 [default: the largest of its small cases]
    #[arg(long)]
    size: Option<String>,
    /// Use the course's code in place of yours
    #[arg(long)]
    solution: bool,
    /// Debug the exercise's .rs file, although you take the course in C++
    #[arg(long)]
    rust: bool,
    /// Options for the lab, such as `-- --values integers`; or a file's own arguments
    #[arg(last = true)]
    arguments: Vec<String>,
}

/// What the user's NAME or FILE stands for.
enum Subject {
    /// With the language of the file that stood for the exercise, if one did.
    Exercises(String, Option<Language>),
    Program(PathBuf),
    CudaProgram(PathBuf),
}

impl Subject {
    fn of(course: &Course, name: &str) -> Result<Self> {
        let path = Path::new(name);
        let is_cuda = CudaOptions::is_source(path);
        if !is_cuda && !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("rs")) {
            return Ok(Self::Exercises(name.to_owned(), None));
        }
        if !path.is_file() {
            let in_playground = course.root.join(FOLDER).join(path);
            let advice = match in_playground.is_file() {
                true => format!("did you mean {}?", from_here(&in_playground).display()),
                false if is_cuda => "`cargo lab new NAME --cuda` writes one".to_owned(),
                false => "`cargo lab new NAME --rust` writes one".to_owned(),
            };
            bail!("there is no file {name}; {advice}");
        }
        let language = if is_cuda { Language::Cuda } else { Language::Rust };
        // An editor knows an exercise only by its file.
        let whole = path.canonicalize()?;
        let is_its =
            |file: String| course.root.join(file).canonicalize().is_ok_and(|file| file == whole);
        let held = course.exercises.iter().filter(|exercise| is_its(exercise.path_in(language)));
        match &held.map(|exercise| exercise.id()).collect::<Vec<_>>()[..] {
            [] if is_cuda => Ok(Self::CudaProgram(path.to_owned())),
            [] => Ok(Self::Program(path.to_owned())),
            [only] => Ok(Self::Exercises(only.clone(), Some(language))),
            several => bail!("{name} holds several exercises; name one of {}", several.join(", ")),
        }
    }
}

pub fn new(course: &Course, name: &str, language: WhichLanguage) -> Result<()> {
    let (stem, language) = match name.rsplit_once('.') {
        Some((stem, "rs")) if !language.cuda => (stem, Language::Rust),
        Some((stem, "cu")) if !language.rust => (stem, Language::Cuda),
        _ => (name, language.or_chosen(course)),
    };
    let (ending, template) = match language {
        Language::Rust => ("rs", include_str!("template.rs")),
        Language::Cuda => ("cu", include_str!("template.cu")),
    };
    ensure!(
        !stem.is_empty() && stem.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)),
        "`{name}` cannot name a file of the playground; use letters, digits, `-` and `_`"
    );
    let folder = course.root.join(FOLDER);
    let path = folder.join(format!("{stem}.{ending}"));
    let shown = from_here(&path).display().to_string();
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let written = match File::create_new(&path) {
        Err(why) if why.kind() == ErrorKind::AlreadyExists => {
            bail!("{shown} exists already, and stays as it is; choose another name")
        }
        created => created.and_then(|mut file| file.write_all(template.as_bytes())),
    };
    written.with_context(|| format!("cannot write {shown}"))?;
    print(&format!("Wrote {shown}. Run it with: cargo lab run {shown}"));
    Ok(())
}

pub fn run(course: &Course, Run { choice, options, cuda }: Run) -> Result<ExitCode> {
    let subject = Subject::of(course, &choice.name)?;
    ensure!(
        matches!(subject, Subject::CudaProgram(_)) || cuda == CudaOptions::default(),
        "more files, `-I`, `-D`, `--nvcc` and `--keep` go with a program in C++; other arguments follow `--`"
    );
    match subject {
        Subject::CudaProgram(file) => {
            ensure!(!choice.code.solution, "`--solution` goes with an exercise, not with a file");
            let program = Playground::build(course)?.program;
            leave_ctrl_c_to_child()?;
            ask(&program, &Request::RunCuda(file, cuda, options, choice.arguments))
        }
        Subject::Exercises(name, language) => {
            let arguments = [for_lab(options), choice.arguments].concat();
            let code = CodeFlags { language: choice.code.language.or(language), ..choice.code };
            daily::run(course, &Choice { name, code, arguments })
        }
        Subject::Program(file) => {
            let CodeFlags { solution, language } = choice.code;
            ensure!(
                !solution && !language.cuda,
                "`--solution` and `--cuda` go with an exercise, not with a file"
            );
            let Playground { program, crates, .. } = Playground::build(course)?;
            leave_ctrl_c_to_child()?;
            ask(&program, &Request::Run(Source { file, crates }, options, choice.arguments))
        }
    }
}

/// A lab's program has the same options.
fn for_lab(options: RunOptions) -> Vec<String> {
    let RunOptions { backend, seed, report, json_file, max_steps, estimate_for, no_estimate } =
        options;
    let backend = backend.and_then(|backend| backend.to_possible_value());
    let values = [
        ("backend", backend.map(|backend| backend.get_name().to_owned())),
        ("seed", seed.map(|seed| seed.to_string())),
        ("report", report.map(|path| path.display().to_string())),
        ("json-file", json_file.map(|path| path.display().to_string())),
        ("max-steps", max_steps.map(|steps| steps.to_string())),
        ("estimate-for", estimate_for),
    ];
    let values =
        values.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
    values.chain(no_estimate.then(|| "--no-estimate".to_owned())).collect()
}

pub fn watch(course: &Course, name: Option<&str>, track: &Track) -> Result<ExitCode> {
    let file = match name.map(|name| Subject::of(course, name)).transpose()? {
        None => return daily::watch(course, None, track),
        Some(Subject::Exercises(name, language)) => {
            let track = Track { language: track.language.or(language), ..*track };
            return daily::watch(course, Some(&name), &track);
        }
        Some(Subject::Program(file)) => file,
        Some(Subject::CudaProgram(file)) => {
            let (program, cuda) = (Playground::build(course)?.program, CudaOptions::default());
            let request =
                Request::RunCuda(file.clone(), cuda.clone(), RunOptions::default(), Vec::new());
            let check = || ask(&program, &request).map(|_| Some(file.display().to_string()));
            return on_each_save(|| cuda.sources(&file), check);
        }
    };
    let Playground { program, crates, .. } = Playground::build(course)?;
    let name = file.display().to_string();
    let request =
        Request::Run(Source { file: file.clone(), crates }, RunOptions::default(), Vec::new());
    on_each_save(
        || warplab_build::program_files(&file),
        || ask(&program, &request).map(|_| Some(name.clone())),
    )
}

pub fn debug(course: &Course, debug: Debug) -> Result<ExitCode> {
    let Debug { name, options, size, solution, rust, arguments } = debug;
    match Subject::of(course, &name)? {
        Subject::CudaProgram(_) => bail!(ONLY_RUST),
        Subject::Program(file) => {
            ensure!(
                !solution && size.is_none(),
                "`--solution` and `--size` go with an exercise, not with a file"
            );
            let Playground { program, crates, .. } = Playground::build(course)?;
            leave_ctrl_c_to_child()?;
            ask(&program, &Request::DebugFile(Source { file, crates }, options, arguments))
        }
        Subject::Exercises(name, language) => {
            let exercise = course.exercise(&name)?;
            let code = WhichCode { solution, language: Language::Rust };
            let chosen = WhichLanguage { rust, cuda: false }.or(language).of(course, exercise);
            ensure!(chosen == Language::Rust, "{ONLY_RUST}, and `--rust` debugs the Rust file");
            let mut for_lab = code.arguments(course, exercise)?;
            for_lab.push("--in-process".to_owned());
            for_lab.extend(size.map(|size| format!("--size={size}")));
            for_lab.extend(options.seed.map(|seed| format!("--seed={seed}")));
            for_lab.extend(arguments);
            let lab = code.plan(course, exercise)?.for_debugger().run(course)?;
            let lab = lab.with_context(|| format!("{} does not compile", exercise.id()))?;
            let program = Playground::build(course)?.program;
            leave_ctrl_c_to_child()?;
            ask(&program, &Request::DebugLab(lab.program().to_owned(), options, for_lab))
        }
    }
}

/// A debugger goes on after Ctrl-C, and a run still has its findings to show. The shell must wait for both.
fn leave_ctrl_c_to_child() -> Result<()> {
    Ok(ctrlc::set_handler(|| {})?)
}

fn ask(playground: &Path, request: &Request) -> Result<ExitCode> {
    let status = Command::new(playground).arg(serde_json::to_string(request)?).status();
    let status = status.with_context(|| format!("cannot run {}", playground.display()))?;
    Ok(ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(2)))
}

#[cfg(test)]
mod tests {
    use clap::FromArgMatches;

    use super::*;

    #[test]
    fn all_words_after_the_dashes_are_the_programs() {
        for files in [0, 1, 2] {
            let rest = ["--size", "16", "--strict", "bench"];
            let words =
                [&["run", "main.cu"][..], &["more.cu"].repeat(files), &["--"], &rest].concat();
            let matches = Run::augment_args(clap::Command::new("run")).get_matches_from(words);
            let Run { choice, cuda, .. } = Run::from_arg_matches(&matches).unwrap();
            assert_eq!(
                (cuda.more_files.len(), choice.arguments),
                (files, rest.map(String::from).into())
            );
        }
    }
}
