//! Which code a command is about.

use std::env;

use anyhow::{Context, Result, ensure};
use clap::Args;
use course_copy::cargo::{Build, Built};
use course_copy::{Course, Exercise};
use lab_schema::catalog::as_cuda;
use lab_schema::progress::Progress;
use lab_schema::{Code, Language};

use super::cuda;
use crate::completions::names::Names;

/// What to run, and how.
#[derive(Args)]
pub struct Choice {
    /// The exercise, level or lab; for `run` also a .rs or .cu file that has a `main`
    #[arg(add = Names::EXERCISES.or_levels().completer())]
    pub name: String,
    #[command(flatten)]
    pub code: CodeFlags,
    /// Options for the lab, such as `-- --size 256` or `-- bench`; or a file's own arguments
    #[arg(last = true)]
    pub arguments: Vec<String>,
}

/// The language for one command.
#[derive(Args, Clone, Copy, Default)]
pub struct WhichLanguage {
    /// Use the exercise's .cu file, whatever language you have chosen
    #[arg(long)]
    pub cuda: bool,
    /// Use its .rs file
    #[arg(long, conflicts_with = "cuda")]
    pub rust: bool,
}

impl WhichLanguage {
    /// These flags, or where there is none, the one for `language`.
    pub fn or(self, language: Option<Language>) -> Self {
        let language = language.filter(|_| !self.cuda && !self.rust);
        language
            .map_or(self, |one| Self { cuda: one == Language::Cuda, rust: one == Language::Rust })
    }

    /// The one that a flag names, or else the student's choice. An exercise that has nothing in C++ is
    /// done in Rust.
    pub fn of(self, course: &Course, exercise: &Exercise) -> Language {
        self.among(course, &[exercise.cuda_path(), exercise.cuda_starter_path()])
    }

    fn among(self, course: &Course, cuda_files: &[String]) -> Language {
        let is_in_cuda = self.cuda || cuda_files.iter().any(|path| course.has(path));
        if is_in_cuda { self.or_chosen(course) } else { Language::Rust }
    }

    /// The one that a flag names, or else the student's choice.
    pub fn or_chosen(self, course: &Course) -> Language {
        match self {
            Self { cuda: true, .. } => Language::Cuda,
            Self { rust: true, .. } => Language::Rust,
            // Progress that cannot be read is reported by the commands that need it.
            _ => Progress::read(&course.root).unwrap_or_default().language,
        }
    }
}

/// The flags that choose one of an exercise's files.
#[derive(Args, Clone, Copy, Default)]
pub struct CodeFlags {
    /// Use the course's code in place of yours
    #[arg(long)]
    pub solution: bool,
    #[command(flatten)]
    pub language: WhichLanguage,
}

impl CodeFlags {
    /// What they come to for this exercise. A student who lacks its file in C++ gets the starter now.
    pub fn of(self, course: &Course, exercise: &Exercise) -> Result<WhichCode> {
        let Self { solution, language: flags } = self;
        let language = match solution {
            true => flags.among(course, &[exercise.cuda_solution_path()]),
            false => flags.of(course, exercise),
        };
        if !solution && language == Language::Cuda {
            cuda::place_starters(course, exercise)?;
        }
        Ok(WhichCode { solution, language })
    }
}

/// Which of an exercise's files holds the code to run.
#[derive(Clone, Copy)]
pub struct WhichCode {
    pub solution: bool,
    pub language: Language,
}

impl WhichCode {
    pub fn author(self) -> Code {
        if self.solution { Code::Solution } else { Code::Exercise }
    }

    pub fn is_cuda(self) -> bool {
        self.language == Language::Cuda
    }

    /// That file, from the course's root on.
    pub fn path(self, exercise: &Exercise) -> String {
        let rust = if self.solution { exercise.solution_path() } else { exercise.path() };
        if self.is_cuda() { as_cuda(&rust) } else { rust }
    }

    fn require_solutions(self, course: &Course, exercise: &Exercise) -> Result<()> {
        if self.solution { course.require_solutions(&exercise.lab) } else { Ok(()) }
    }

    /// Fails if this copy of the course lacks a solution, or a file in C++.
    pub fn require_file(self, course: &Course, exercise: &Exercise) -> Result<()> {
        self.require_solutions(course, exercise)?;
        let repair = match self.solution {
            true => "this exercise has no solution in C++".to_owned(),
            false => format!("`cargo lab cuda {}` writes its starter", exercise.id()),
        };
        let path = self.path(exercise);
        ensure!(!self.is_cuda() || course.has(&path), "there is no {path}; {repair}");
        Ok(())
    }

    /// The options with which the lab's program runs it.
    pub fn arguments(self, course: &Course, exercise: &Exercise) -> Result<Vec<String>> {
        let mut arguments = vec!["--exercise".to_owned(), exercise.name.clone()];
        self.require_file(course, exercise)?;
        if self.is_cuda() {
            let path = course.root.join(self.path(exercise));
            // Reports show the path as it is given.
            let short = path.strip_prefix(env::current_dir()?).unwrap_or(&path);
            arguments.extend(["--cuda".to_owned(), short.to_string_lossy().into_owned()]);
        }
        Ok(arguments)
    }

    /// Builds the exercise. `None` if it does not compile.
    pub fn try_build(self, course: &Course, exercise: &Exercise) -> Result<Option<Built>> {
        self.plan(course, exercise)?.run(course)
    }

    pub fn build(self, course: &Course, exercise: &Exercise) -> Result<Built> {
        self.build_and(course, exercise, Ok)
    }

    /// Builds the exercise, and lets `read` see the build before another command can replace it.
    pub fn build_and<T>(
        self,
        course: &Course,
        exercise: &Exercise,
        read: impl FnOnce(Built) -> Result<T>,
    ) -> Result<T> {
        self.plan(course, exercise)?.run_and(course, read)?.with_context(|| {
            match course.has_table(&exercise.lab) {
                true => {
                    format!("the {} level of {} does not compile", exercise.level, exercise.lab)
                }
                false => format!("{} does not compile", exercise.id()),
            }
        })
    }

    pub fn plan<'a>(self, course: &Course, exercise: &'a Exercise) -> Result<Build<'a>> {
        self.require_solutions(course, exercise)?;
        Ok(Build::of(exercise, self.author()))
    }
}
